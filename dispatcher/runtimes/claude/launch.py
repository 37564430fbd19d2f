"""Starting Claude Code, with our hooks and our skills."""

import json
import os
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path

from dispatcher.model.errors import BadInput
from dispatcher.runtimes.claude import permissions, policy
from dispatcher.runtimes.claude.files import STOP_FILE, config_dir, status_file
from dispatcher.runtimes.common import this_checkout
from dispatcher.runtimes.permissions import Permissions
from dispatcher.runtimes.protocol import Launcher
from dispatcher.runtimes.values import Agent, Command, Launch, Orchestration
from dispatcher.system import bundle, processes
from dispatcher.system.json_files import JsonObject, read_object

_REFUSE_WORKTREE = "echo 'dispatch-ticket: work in your own worktree, with no isolation.' >&2; exit 2"


class ClaudeLauncher(Launcher):
    def command(self, launch: Launch) -> Command:
        args, settings = _take_out_settings(launch.args, launch.worktree)
        _add_our_settings(settings, launch)
        settings_file = launch.pane_dir / "settings.json"
        settings_file.write_text(json.dumps(settings))

        if launch.model:
            args += ["--model", launch.model]
        if launch.effort:
            args += ["--effort", launch.effort]
        if launch.resume:
            args += ["--resume", launch.resume]
        args += ["--settings", str(settings_file)]
        if not policy.forbids_plugin_dir(config_dir(os.environ)):
            args += ["--plugin-dir", str(bundle.SKILLS)]
        return Command(args, own_files=_plan_files(settings, launch.worktree))

    def orchestrator(self, orchestration: Orchestration) -> Command:
        args, settings = _take_out_settings(orchestration.args, Path.cwd())
        if "--bare" in args or _in_effect(settings, this_checkout()).get("disableAllHooks"):
            raise BadInput("the guard is a hook, and would not run; drop --bare or `disableAllHooks`")
        # The model is given what this prints, and again after `/clear` or a compaction.
        _add_hook(settings, "SessionStart", shlex.join(["cat", str(orchestration.skill)]))
        _add_hook(settings, "PreToolUse", shlex.join(orchestration.guard))
        settings_file = orchestration.folder / "settings.json"
        settings_file.write_text(json.dumps(settings))
        return Command(["--settings", str(settings_file), *args])

    def start_probe(self, agent: Agent) -> Callable[[], bool] | None:
        if len(processes.program_names(processes.argv(agent.pid))) > 1:
            return None  # A launcher script: the status will be that of its child.
        path = status_file(config_dir(processes.environment(agent.pid)), agent.pid)
        return lambda: "status" in read_object(path)

    def permissions(self, args: Sequence[str], checkout: Path) -> Permissions:
        args, of_role = _take_out_settings(args, checkout)
        return permissions.in_effect(args, of_role, checkout)


def _take_out_settings(of_role: Sequence[str], worktree: Path) -> tuple[list[str], JsonObject]:
    """Return the role's arguments without `--settings`, and those settings. Only the last such counts."""
    args: list[str] = []
    settings: JsonObject = {}
    words = iter(of_role)
    for word in words:
        if word == "--settings":
            settings = _load_settings(next(words, ""), worktree)
        elif word.startswith("--settings="):
            settings = _load_settings(word.removeprefix("--settings="), worktree)
        else:
            args.append(word)
    return args, settings


def _load_settings(value: str, worktree: Path) -> JsonObject:
    """Return the settings that a `--settings` gives, as JSON or as the name of a file."""
    is_json = value.lstrip().startswith("{")
    source = value if is_json else (worktree / value).read_bytes()
    try:
        return dict(json.loads(source))
    except (ValueError, TypeError) as error:
        raise BadInput(
            f"--settings is not a JSON object ({error}); correct it in the role's `args`, or after `--`"
        ) from None


def _add_our_settings(settings: JsonObject, launch: Launch) -> None:
    stop_file = shlex.quote(str(launch.pane_dir / STOP_FILE))
    _add_hook(settings, "SessionStart", shlex.join(launch.fence))
    _add_hook(settings, "PreToolUse", shlex.join(launch.fence))
    _add_hook(settings, "Stop", f"cat > {stop_file} 2>/dev/null || true")
    # In another worktree, the agent or its subagent would be neither fenced nor checked.
    _add_hook(settings, "WorktreeCreate", _REFUSE_WORKTREE)
    rules = settings.setdefault("permissions", {})
    rules["deny"] = [*rules.get("deny", ()), "EnterWorktree"]
    # The Left arrow would move the conversation to a process that outlives the pane.
    settings["disableAgentView"] = True
    # The composer and the dialogs can be read only as they are usually drawn.
    settings.setdefault("env", {})["CLAUDE_AX_SCREEN_READER"] = "0"


def _add_hook(settings: JsonObject, event: str, command: str) -> None:
    hooks = settings.setdefault("hooks", {})
    if not isinstance(hooks, dict) or not isinstance(hooks.get(event, []), list):
        raise BadInput("`hooks` in --settings must be an object with a list for each event; correct it")
    ours = {"hooks": [{"type": "command", "command": command}]}
    hooks[event] = [*hooks.get(event, ()), ours]


def _in_effect(of_arguments: JsonObject, worktree: Path) -> JsonObject:
    """Return the user's and the project's settings, with those of the arguments laid over them."""
    settings = read_object(config_dir(os.environ) / "settings.json")
    settings |= read_object(worktree / ".claude/settings.json")
    settings |= read_object(worktree / ".claude/settings.local.json")
    return settings | of_arguments


def _plan_files(of_role: JsonObject, worktree: Path) -> list[str]:
    """Return a pattern for the files that plan mode writes, if a setting puts them in the worktree."""
    chosen = _in_effect(of_role, worktree).get("plansDirectory")
    if not chosen or not isinstance(chosen, str):
        return []
    folder = (worktree / chosen).resolve()
    if not folder.is_relative_to(worktree.resolve()):
        return []
    return [str(folder.relative_to(worktree.resolve()) / "*.md")]


LAUNCHER = ClaudeLauncher()
