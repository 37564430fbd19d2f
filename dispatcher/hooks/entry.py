"""The hook's entry: it reads a tool call from stdin, and allows or denies it.

Exit 2 denies the call, and the agent is given what stderr holds. Any other exit code allows it.
"""

import os
import sys

from dispatcher.hooks import fence, moves, quota
from dispatcher.hooks.inputs import HAS_RUN_FILE, FenceConfig, Limits, ToolCall

DENY = 2


def command(pane_dir: str) -> list[str]:
    """Return the command that a pane's agent runs as it starts, and before each tool call."""
    start = "import sys; sys.path.append(sys.argv[1]); from dispatcher.fence import main; main(sys.argv[2])"
    package = os.path.dirname(os.path.dirname(__file__))
    # Without `site` and the environment: quicker, and proof against the project's own modules.
    return [sys.executable, "-I", "-S", "-c", start, os.path.dirname(package), pane_dir]


def main(pane_dir: str) -> None:
    """Check the tool call on stdin. A call that cannot be checked is denied."""
    try:
        reason = denial(pane_dir, ToolCall(sys.stdin.buffer.read()))
    except Exception as error:
        reason = f"The fence could not check this call ({error!r}). End your turn and report this."
        reason += _log(pane_dir, error)
    if reason:
        os.write(2, f"dispatch-ticket: {reason}\n".encode(errors="replace"))
        sys.exit(DENY)


def denial(pane_dir: str, call: ToolCall) -> str | None:
    """Return why the call is denied, or None if it is allowed."""
    if not call.tool:  # The agent is starting.
        _note_run(pane_dir)
        return None
    pane_dir = moves.current_pane_dir(pane_dir)
    _note_run(pane_dir)
    try:
        config = FenceConfig(pane_dir)
        limits = Limits(config.marker_path)
    except FileNotFoundError:
        return None  # The dispatch was closed, and the pane kept.
    if limits.token != config.token:
        return None  # The same, and a later dispatch has taken its id.

    edited = call.edited_paths(config, limits.worktree)
    if reason := moves.denial(pane_dir, limits.worktree, edited):
        return reason
    if reason := fence.denial(config, limits, edited):
        return reason
    shell_command = call.shell_command(config, limits.worktree)
    if shell_command and "git" in shell_command.script:
        from dispatcher.hooks import git_fence

        if reason := git_fence.denial(config, limits, shell_command):
            return reason
    return quota.spend_call(config, limits, edited)


def _note_run(pane_dir: str) -> None:
    """Leave the proof that this pane's agent runs our hook."""
    try:
        open(os.path.join(pane_dir, HAS_RUN_FILE), "ab").close()
    except OSError:
        return  # The folder is gone, or the disk is full. No fence is claimed, and the call is still checked.


def _log(pane_dir: str, error: Exception) -> str:
    """Log an unexpected error, and return a sentence that says where."""
    try:
        from pathlib import Path

        from dispatcher.system import error_log

        state_dir = Path(pane_dir).parent.parent
        log = error_log.try_record(state_dir, "checking a tool call", error)
    except Exception:
        return ""  # Nothing may keep the call from being denied.
    return f" The details are in {log}" if log else ""
