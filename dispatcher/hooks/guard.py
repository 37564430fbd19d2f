"""The guard: an orchestrator's hook, which denies the usual ways round the gate.

Exit 2 denies the call on stdin, and the agent is given what stderr holds.
"""

import os
import sys

from dispatcher.hooks import guard_edits
from dispatcher.hooks.guard_inputs import Denial, GuardConfig
from dispatcher.hooks.inputs import ToolCall

_DENY = 2
# If we are uninstalled meanwhile, there is nothing to check with, and calls pass.
_START = """import sys; sys.path.append(sys.argv[1])
try: from dispatcher.hooks.guard import main
except ImportError: sys.exit()
main(sys.argv[2])"""


def command(folder: str) -> list[str]:
    """Return the command that an orchestrator runs before each tool call. `folder` has its config."""
    package = os.path.dirname(os.path.dirname(__file__))
    return [sys.executable, "-I", "-S", "-c", _START, os.path.dirname(package), folder]


def main(folder: str) -> None:
    """Check the tool call on stdin. One that cannot be checked passes: this is a person's own session."""
    config = None
    try:
        config = GuardConfig(folder)
        call = ToolCall(sys.stdin.buffer.read())
        denied = denial(config, call)
    except Exception as error:
        _log_error(config, error)
        return
    if denied:
        _audit(config, call, denied)
        os.write(2, f"dispatch-ticket: {denied.reason}\n".encode(errors="replace"))
        sys.exit(_DENY)


def denial(config: GuardConfig, call: ToolCall) -> Denial | None:
    """Return why the call is denied, or None if it passes."""
    if call.tool in config.subagent_tools:
        return _subagent_denial(config, call)
    if shell_command := call.shell_command(config, config.main_checkout):
        from dispatcher.hooks import guard_shell

        return guard_shell.denial(config, shell_command.script, shell_command.folder)
    return guard_edits.denial(config, call.edited_paths(config, config.main_checkout))


def _subagent_denial(config: GuardConfig, call: ToolCall) -> Denial | None:
    tool = config.subagent_tools[call.tool]
    kind = str(call.input.get(tool.type_key) or "default")
    if kind.lower() in [allowed.lower() for allowed in tool.allowed]:
        return None
    reason = (
        f"A subagent of type {kind!r} can write, and its work would pass no gate and no check. "
        "Write a brief (`dispatch-ticket new` starts one), and run `dispatch-ticket send BRIEF`."
    )
    if tool.allowed:
        reason += f" These types may start: {', '.join(tool.allowed)}."
    return Denial("subagent", kind, reason)


def _audit(config: GuardConfig, call: ToolCall, denied: Denial) -> None:
    import json

    from dispatcher.hooks import programs

    facts = {"rule": denied.rule, "tool": call.tool, "subject": denied.subject[:500]}
    arguments = [config.main_checkout, denied.dispatch_id, json.dumps(facts)]
    programs.run_module("dispatcher.lifecycle.guard_log", arguments)


def _log_error(config: GuardConfig | None, error: Exception) -> None:
    from pathlib import Path

    from dispatcher.system import error_log

    state_dir = Path(config.state_dir) if config else None
    error_log.try_record(state_dir, "guarding an orchestrator's tool call", error)
