"""Starting Codex, with our fence as a hook and our skills within its reach."""

import contextlib
import hashlib
import json
import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from dispatcher.runtimes.codex import settings
from dispatcher.runtimes.codex.options import values_of
from dispatcher.runtimes.codex.settings import Settings
from dispatcher.runtimes.codex.skills import installed_skills
from dispatcher.runtimes.protocol import Launcher
from dispatcher.runtimes.values import Command, Launch
from dispatcher.system import bundle

_SANDBOXED = (
    "Codex's sandbox blocks `git commit` and tmux, so the agent has to ask a person for each. To lift the "
    "sandbox, put `runtimes: {codex: {args: [--sandbox, danger-full-access]}}` in the front matter of "
    ".dispatch/roles/ROLE.md"
)
# The events at which our hook runs: their names in the settings, and in the record of what is trusted.
_HOOK_EVENTS = {"SessionStart": "session_start", "PreToolUse": "pre_tool_use"}


class CodexLauncher(Launcher):
    def command(self, launch: Launch) -> Command:
        args = list(launch.args)
        # In the shared daemon, tools get another pane's variables, and a turn outlives its pane.
        if "--no-daemon" not in args:
            args.append("--no-daemon")
        ours = _fence_settings(shlex.join(launch.fence), settings.in_arguments(args))
        if launch.effort:
            ours["model_reasoning_effort"] = launch.effort
        args += settings.as_arguments(ours)
        if launch.model:
            args += ["--model", launch.model]
        if launch.resume:
            args = ["resume", launch.resume, *args]
        return Command(args, placed=_offer_skills(launch.worktree))

    def cautions(self, args: Sequence[str]) -> Sequence[str]:
        return [_SANDBOXED] if _is_sandboxed(args) else []


def _is_sandboxed(args: Sequence[str]) -> bool:
    if "--dangerously-bypass-approvals-and-sandbox" in args or "--yolo" in args:
        return False
    configured = settings.in_effect(args, Path.cwd())
    mode = configured.get("default_permissions") or configured.get("sandbox_mode")
    if chosen := values_of(args, "--sandbox", "-s"):
        mode = chosen[-1]
    return mode not in ("danger-full-access", ":danger-full-access")


def _fence_settings(fence: str, of_role: Settings) -> Settings:
    """Return the settings that add our hook after the role's own, and trust just ours for this launch."""
    hook = {"async": False, "command": fence, "timeout": 600, "type": "command"}
    trusted = dict(of_role.get("hooks.state", {}))
    ours: Settings = {"hooks.state": trusted}
    for event, trust_name in _HOOK_EVENTS.items():
        # Codex knows a trusted hook by the hash of this JSON: compact, and with its keys in sorted order.
        identity = {"event_name": trust_name, "hooks": [hook]}
        compact = json.dumps(identity, separators=(",", ":"), ensure_ascii=False)
        digest = hashlib.sha256(compact.encode()).hexdigest()

        earlier_hooks = of_role.get(f"hooks.{event}", [])
        place = f"/<session-flags>/config.toml:{trust_name}:{len(earlier_hooks)}:0"
        trusted[place] = {"trusted_hash": f"sha256:{digest}"}
        ours[f"hooks.{event}"] = [*earlier_hooks, {"hooks": [hook]}]
    return ours


def _offer_skills(worktree: Path) -> list[Path]:
    """Link our skills into the worktree, where git ignores them, and return the files made.

    Codex has no option that names a folder of skills.
    """
    folder = worktree / ".agents/skills/dispatch-ticket"
    link = folder / bundle.PLUGIN
    ignore = folder / ".gitignore"
    if not folder.resolve().is_relative_to(worktree.resolve()):
        return []
    if folder.exists() and not link.is_symlink():  # It is the project's own.
        return []

    # What an earlier launch left goes first, so that it is not taken for a person's copy.
    link.unlink(missing_ok=True)
    ignore.unlink(missing_ok=True)
    with contextlib.suppress(OSError):
        folder.rmdir()
    # Codex runs neither of two skills with one name, so a person's own copy of the plugin stands alone.
    if any(name.startswith(f"{bundle.PLUGIN}:") for name in installed_skills(worktree, os.environ)):
        return []

    folder.mkdir(parents=True, exist_ok=True)
    ignore.write_text("*\n")
    link.symlink_to(bundle.SKILLS / "skills")
    return [link, ignore]


LAUNCHER = CodexLauncher()
