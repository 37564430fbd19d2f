"""The guard's rules for shell commands. What cannot be read from a script passes."""

import os

from dispatcher.hooks import guard_edits, guard_writes
from dispatcher.hooks.guard_inputs import Denial, GuardConfig
from dispatcher.hooks.shell_calls import UNKNOWN, Call, calls_in

# These run the program, or the package, that is their first operand.
_RUNNERS = ("npx", "bunx", "pnpx", "npm", "pnpm", "yarn", "xargs")
_RUNNERS_OWN_WORDS = ("exec", "dlx")
_QUESTIONS = ("--version", "-v", "-V", "--help", "-h")


def denial(config: GuardConfig, script: str, folder: str) -> Denial | None:
    """Return why a script that starts in `folder` may not run, or None if it may."""
    for call in calls_in(script, folder, os.environ):
        denied = (
            _agent_denial(config, call)
            or _tmux_denial(config, call)
            or _git_denial(config, call)
            or guard_edits.denial(config, guard_writes.edited_paths(call))
        )
        if denied:
            return denied
    return None


def _agent_denial(config: GuardConfig, call: Call) -> Denial | None:
    program, arguments = call.program, call.arguments
    if program in _RUNNERS:
        program, arguments = _run_by_runner(arguments)
    chores = config.agent_programs.get(program)
    if chores is None or any(word in _QUESTIONS for word in arguments):
        return None
    if arguments and arguments[0] in chores:
        return None
    reason = (
        f"`{program}` would start an agent whose work passes no gate and no check, so nothing was run. "
        "Write a brief, and run `dispatch-ticket send BRIEF`; `--runtime` chooses the agent."
    )
    return Denial("agent", program, reason)


def _run_by_runner(arguments: list[str]) -> tuple[str, list[str]]:
    """Return the program that a runner is given, without a package's version, and its arguments."""
    for index, word in enumerate(arguments):
        is_placeholder = index > 0 and arguments[index - 1] == "-I"  # As in `xargs -I {}`.
        if word.startswith("-") or word.isdigit() or word in _RUNNERS_OWN_WORDS or is_placeholder:
            continue
        return _name_of(word), arguments[index + 1 :]
    return "", []


def _name_of(program: str) -> str:
    """Return `codex` for `/bin/codex`, and `@openai/codex` for `@openai/codex@latest`."""
    if program.startswith("@"):
        return "@" + program.split("@")[1]
    return os.path.basename(program).partition("@")[0]


def _tmux_denial(config: GuardConfig, call: Call) -> Denial | None:
    if call.program != "tmux":
        return None
    from dispatcher.hooks import guard_tmux

    for command in guard_tmux.commands_of(call):
        denied = guard_tmux.typing_denial(config, call, command)
        denied = denied or denial(config, command.script(), UNKNOWN)
        if denied:
            return denied
    return None


def _git_denial(config: GuardConfig, call: Call) -> Denial | None:
    folder = guard_writes.folder_changed_by_git(call)
    return guard_edits.worktree_denial(config, folder) if folder else None
