"""Codex CLI. Its evidence: a rollout file for each thread, and the screen for what waits on a person.

A thread is one conversation. It runs in the pane's own process or, for plain `codex`, in a daemon that
all panes share. Whichever runs it holds its lock file open.
"""

import os
from collections.abc import Sequence

from dispatcher.runtimes.protocol import Quirks, Runtime
from dispatcher.runtimes.values import EditTool, ShellTool, SubagentTool

_PATCHED_PATH = r"(?m)^\s*\*\*\* (?:Add File|Update File|Delete File|Move to): (.+)$"


def is_process(argv: Sequence[str]) -> bool:
    """Whether this is the native program, or a shim of its name. npm's launcher is neither."""
    name = os.path.basename(argv[0]) if argv else ""
    return name == "codex" or name.startswith(("codex-x86_64-", "codex-aarch64-"))


RUNTIME = Runtime(
    name="codex",
    title="Codex",
    executable="codex",
    is_process=is_process,
    tested_version="0.177.4",
    install_command="npm install -g @openai/codex",
    shell_marks=(
        "CODEX_CI",
        "CODEX_SANDBOX",
        "CODEX_SANDBOX_NETWORK_DISABLED",
        "CODEX_SESSION_ID",
        "CODEX_THREAD_ID",
        "CODEX_TOOL_CALL_ID",
    ),
    edit_tools={"apply_patch": EditTool("command", _PATCHED_PATH)},
    package="@openai/codex",
    chores=("completion", "doctor", "features", "help", "login", "logout", "mcp", "plugin", "update"),
    # A hook is given the tool's group and its name as one word.
    subagent_tools=dict.fromkeys(("spawn_agent", "collaborationspawn_agent"), SubagentTool("agent_type")),
    shell_tools={"Bash": ShellTool("command", "workdir")},
    # Its title spins as it opens the thread that follows a `/clear`.
    quirks=Quirks(false_busy_s=0.5),
)
