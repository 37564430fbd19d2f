"""Claude Code. Its evidence: a status file for each process, and a transcript for each session.

`sessions/PID.json` in its config folder says what the process is doing, and names its session.
`projects/FOLDER/SESSION.jsonl` holds each prompt, each reply and the end of each turn.
An agent that we launched also has a `Stop` hook, which tells of a turn's end a little sooner.
"""

import re
from collections.abc import Sequence

from dispatcher.runtimes.protocol import Runtime
from dispatcher.runtimes.values import EditTool, ShellTool, SubagentTool
from dispatcher.system.processes import program_names

_PROGRAM = r"(^|/)claude(\.exe)?$|/claude-code/cli\.js$|/claude/versions/[^/]+$"


def is_process(argv: Sequence[str]) -> bool:
    return any(re.search(_PROGRAM, name) for name in program_names(argv))


RUNTIME = Runtime(
    name="claude",
    title="Claude Code",
    executable="claude",
    is_process=is_process,
    tested_version="2.1.358",
    install_command="npm install -g @anthropic-ai/claude-code",
    shell_marks=(
        "CLAUDECODE",
        "CLAUDE_PID",
        "CLAUDE_CODE_CHILD_NOTES_DIR",
        "CLAUDE_CODE_CHILD_SESSION",
        "CLAUDE_CODE_ENTRYPOINT",
        "CLAUDE_CODE_EXECPATH",
        "CLAUDE_CODE_MESSAGING_SOCKET",
        "CLAUDE_CODE_MESSAGING_TOKEN",
        "CLAUDE_CODE_SESSION_ATTENDED",
        "CLAUDE_CODE_SESSION_ID",
    ),
    edit_tools={
        "Write": EditTool("file_path"),
        "Edit": EditTool("file_path"),
        "MultiEdit": EditTool("file_path"),
        "NotebookEdit": EditTool("notebook_path"),
    },
    package="@anthropic-ai/claude-code",
    chores=("auth", "config", "doctor", "install", "logs", "mcp", "plugin", "plugins", "stop", "update"),
    subagent_tools={
        "Agent": SubagentTool("subagent_type", ("Explore", "Plan")),
        "Workflow": SubagentTool("subagent_type"),  # It names no type, and its script may start any.
    },
    shell_tools={"Bash": ShellTool("command"), "Monitor": ShellTool("command")},
)
