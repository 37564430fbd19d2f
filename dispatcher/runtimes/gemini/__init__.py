"""Gemini CLI. Its evidence: a log of what was typed, a transcript for each session, and the pane's title.

Neither file names a process. But a process signs all its lines in the log with one id, even after `/clear`,
so the first receipt, which a brief's Dispatch-Id makes unique, tells which lines are this agent's.
"""

import re
from collections.abc import Sequence

from dispatcher.runtimes.protocol import Quirks, Runtime
from dispatcher.runtimes.values import EditTool, ShellTool, SubagentTool
from dispatcher.system.processes import program_names

# The hook is whatever this variable holds, so it does nothing for any other Gemini CLI in the checkout.
FENCE_VARIABLE = "DISPATCH_TICKET_FENCE"
_PROGRAM = r"(^|/)gemini$|/gemini-cli/(.*/)?(bundle/gemini|dist/index)\.js$"


def is_process(argv: Sequence[str]) -> bool:
    return any(re.search(_PROGRAM, name) for name in program_names(argv))


RUNTIME = Runtime(
    name="gemini",
    title="Gemini CLI",
    executable="gemini",
    is_process=is_process,
    tested_version="0.72.0",
    install_command="npm install -g @google/gemini-cli",
    shell_marks=("GEMINI_CLI", "GEMINI_CLI_IN_SHELL", FENCE_VARIABLE),
    edit_tools={"write_file": EditTool("file_path"), "replace": EditTool("file_path")},
    package="@google/gemini-cli",
    chores=("extensions", "hooks", "mcp", "skills"),
    subagent_tools={"invoke_agent": SubagentTool("agent_name", ("codebase_investigator", "cli_help"))},
    shell_tools={"run_shell_command": ShellTool("command", "dir_path")},
    quirks=Quirks(paste_guard_s=0.1, enters_pile_up=True, ends_are_guessed=True),
)
