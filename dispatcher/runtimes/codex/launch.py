"""Starting Codex, with our fence as a hook and our skills within its reach."""

import contextlib
import hashlib
import json
import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from dispatcher.model.errors import BadInput
from dispatcher.runtimes.codex import permissions, sandbox, settings
from dispatcher.runtimes.codex.sandbox import Sandbox
from dispatcher.runtimes.codex.settings import Settings
from dispatcher.runtimes.codex.skills import installed_skills
from dispatcher.runtimes.permissions import Permissions
from dispatcher.runtimes.protocol import Launcher
from dispatcher.runtimes.values import Command, Launch, Orchestration
from dispatcher.system import bundle

_CANNOT_COMMIT = (
    "Codex's sandbox blocks `git commit`, so the agent has to ask a person for each. To let it commit, on "
    "any branch, put `allow_commits: true` in the front matter of .dispatch/roles/ROLE.md"
)
_IN_MAIN_CHECKOUT = (
    "Codex's sandbox blocks `git commit`, and `allow_commits` opens nothing in the main checkout, so the "
    "agent has to ask a person for each. To let it commit, give it a worktree as well as `allow_commits`"
)
_READ_ONLY = (
    "Codex's sandbox is read-only, so `allow_commits` has no effect. To let the agent write, put "
    "`runtimes: {codex: {args: [--sandbox, workspace-write]}}` in the front matter of .dispatch/roles/ROLE.md"
)
_HOW_TO_USE_GIT = (
    "Your sandbox lets you run `git add`, `git commit` and `git merge` in this worktree. git cannot delete a "
    "ref here, so it may print an error about packed-refs.lock and still succeed. To take in your base, or "
    "to resolve a conflict with it, merge the base into your branch and commit. Avoid rebase and "
    "cherry-pick: after either, git goes on saying that you are cherry-picking, until you run "
    '`rm "$(git rev-parse --git-path CHERRY_PICK_HEAD)"`.'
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
        # Once it has seen a newer release, it would start with a dialog that offers it.
        args += settings.as_arguments({"check_for_update_on_startup": False})
        args += _commit_arguments(launch)
        if launch.model:
            args += ["--model", launch.model]
        if launch.resume:
            args = ["resume", launch.resume, *args]
        return Command(args, placed=_offer_skills(launch.worktree))

    def orchestrator(self, orchestration: Orchestration) -> Command:
        args = list(orchestration.args)
        theirs = settings.in_effect(args, Path.cwd())
        if theirs.get("features.hooks") is False:
            raise BadInput("the guard is a hook, and would not run; turn Codex's feature `hooks` on")
        ours = _fence_settings(shlex.join(orchestration.guard), settings.in_arguments(args))
        skill = orchestration.skill.read_text("utf-8")
        ours["developer_instructions"] = f"{theirs.get('developer_instructions', '')}\n\n{skill}".lstrip()
        # Ours repeat the user's settings of the same names, and so come after them.
        end_of_options = args.index("--") if "--" in args else len(args)
        args[end_of_options:end_of_options] = settings.as_arguments(ours)
        # In the shared daemon, the conversation would outlive the guard's files.
        if "--no-daemon" not in args:
            args.insert(0, "--no-daemon")
        return Command(args)

    def sandbox_obstacle(
        self, args: Sequence[str], allow_commits: bool, in_main_checkout: bool
    ) -> str | None:
        kind = sandbox.in_effect(args, Path.cwd())
        if kind is Sandbox.NONE:
            return None
        if in_main_checkout:
            return _IN_MAIN_CHECKOUT
        if not allow_commits:
            return _CANNOT_COMMIT
        return _READ_ONLY if kind is Sandbox.READ_ONLY else None

    def permissions(self, args: Sequence[str], checkout: Path) -> Permissions:
        return permissions.in_effect(args, checkout)


def _commit_arguments(launch: Launch) -> list[str]:
    """Return the arguments that let a sandboxed agent commit, if its role allows that."""
    if not launch.allow_commits or sandbox.in_effect(launch.args, launch.worktree) is not Sandbox.WORKSPACE:
        return []
    folders = sandbox.folders_for_commits(launch.worktree)
    if not folders:
        return []
    args = sandbox.arguments_to_open(folders, launch.args, launch.worktree)
    # This setting replaces the user's own, so it repeats that.
    theirs = settings.in_effect(launch.args, launch.worktree).get("developer_instructions", "")
    instructions = f"{theirs}\n\n{_HOW_TO_USE_GIT}".lstrip()
    return args + settings.as_arguments({"developer_instructions": instructions})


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


def _folder_for_skills(worktree: Path) -> Path:
    """Return the folder that an earlier launch made, or else one whose name the project does not use."""
    folder = worktree / ".agents/skills/dispatch-ticket"
    while os.path.lexists(folder) and not (folder / bundle.PLUGIN).is_symlink():
        folder = folder.with_name(f"{folder.name}_")
    return folder


def _offer_skills(worktree: Path) -> list[Path]:
    """Link our skills into the worktree, where git ignores them, and return the files made.

    Codex has no option that names a folder of skills.
    """
    folder = _folder_for_skills(worktree)
    link = folder / bundle.PLUGIN
    ignore = folder / ".gitignore"
    if not folder.resolve().is_relative_to(worktree.resolve()):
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
