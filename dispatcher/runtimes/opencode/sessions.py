"""Which session is this agent's. The database is shared by every opencode, and names no process."""

import re

from dispatcher.runtimes.opencode import is_process, plugin
from dispatcher.runtimes.opencode.cursor import OpencodeCursor, Position
from dispatcher.runtimes.opencode.database import Database, StoredPrompt
from dispatcher.runtimes.opencode.messages import Parts
from dispatcher.runtimes.opencode.receipts import as_ours
from dispatcher.runtimes.values import Agent, Encoded
from dispatcher.system import processes


def follow(database: Database, agent: Agent, cursor: OpencodeCursor, awaited: Encoded | None) -> None:
    """Move the cursor to another session, if the agent has had a prompt there."""
    if plugin.is_installed(agent):
        _follow_plugin(database, agent, cursor)
    elif awaited or not cursor.session:
        _follow_folder(database, agent, cursor, awaited)


def _follow_plugin(database: Database, agent: Agent, cursor: OpencodeCursor) -> None:
    prompts = database.prompts_elsewhere(cursor.session, cursor.after, plugin.sessions(agent), folder=None)
    if prompts:
        _move_before(prompts[0], cursor)


def _follow_folder(database: Database, agent: Agent, cursor: OpencodeCursor, awaited: Encoded | None) -> None:
    """Look among the sessions of the agent's folder, which other opencodes may be working in too."""
    named = [cursor.named_session] if cursor.named_session else []
    is_first_text = awaited is not None and not cursor.session
    for prompt in database.prompts_elsewhere(cursor.session, cursor.after, named, cursor.folder):
        if awaited and not _holds(database.parts(prompt.position), awaited):
            continue
        if is_first_text or _is_alone(agent, cursor.folder):
            _move_before(prompt, cursor)
            return
        # Ours or a neighbour's: no receipt, and no reason to paste again either.
        cursor.doubted_at = prompt.position.created_ms / 1000


def _move_before(prompt: StoredPrompt, cursor: OpencodeCursor) -> None:
    cursor.set_session(prompt.session)
    cursor.after = Position(prompt.position.created_ms)


def _holds(parts: Parts, awaited: Encoded) -> bool:
    if awaited.command == "/compact":
        return parts.compaction is not None
    return bool(parts.text) and as_ours(parts.text, awaited) is not None


def named_by(pid: int) -> str | None:
    """Return the session that a process was told to open."""
    found = re.search(r" (?:-s|--session)[ =](ses_\w+)", " ".join(processes.argv(pid)))
    return found[1] if found else None


def may_be_open(cursor: OpencodeCursor) -> bool:
    """Whether any opencode may have the cursor's session open.

    Opening a session leaves no trace, so any opencode in its folder may have done so.
    """
    return any(
        _works_in(pid, cursor.folder) or named_by(pid) == cursor.session
        for pid in processes.running(is_process)
    )


def _is_alone(agent: Agent, folder: str) -> bool:
    """Whether the agent is the one opencode that works in its folder."""
    there = {pid for pid in processes.running(is_process) if _works_in(pid, folder)}
    return bool(there) and there.issubset(processes.family(agent.pid))


def _works_in(pid: int, folder: str) -> bool:
    return str(processes.folder(pid)) == folder
