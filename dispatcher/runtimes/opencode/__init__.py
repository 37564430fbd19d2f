"""opencode. Its evidence: one SQLite database for all its processes, and the screen for dialogs.

The database names no process. In a pane that we launched, our plugin tells which sessions are its own;
in any other, the session is the one in the agent's folder that our text arrives in.
"""

import re
from collections.abc import Sequence

from dispatcher.runtimes.protocol import Quirks, Runtime
from dispatcher.runtimes.values import EditTool, ShellTool, SubagentTool
from dispatcher.system.processes import program_names

# Holds the caller's own value of the config variable that we replace. It may have keys, so no file gets it.
INHERITED = "DISPATCH_TICKET_OPENCODE_CONFIG"
_PATCHED_PATH = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.+)$"


def is_process(argv: Sequence[str]) -> bool:
    return any(re.search(r"(^|/)\.?opencode(\.exe)?$", name) for name in program_names(argv))


RUNTIME = Runtime(
    name="opencode",
    title="opencode",
    executable="opencode",
    is_process=is_process,
    tested_version="1.19.5",
    install_command="npm install -g opencode-ai",
    shell_marks=("OPENCODE", "OPENCODE_PID", INHERITED),
    edit_tools={
        "write": EditTool("filePath"),
        "edit": EditTool("filePath"),
        "apply_patch": EditTool("patchText", _PATCHED_PATH),
    },
    package="opencode-ai",
    chores=("auth", "completion", "db", "debug", "export", "mcp", "models", "session", "stats", "upgrade"),
    subagent_tools={"task": SubagentTool("subagent_type", ("explore",))},
    shell_tools={"bash": ShellTool("command", "workdir")},
    quirks=Quirks(
        record_lag_s=4,  # A process's first prompt is that slow to be stored.
        edits_as_it_starts=True,  # It brings opencode.json up to date.
    ),
)
