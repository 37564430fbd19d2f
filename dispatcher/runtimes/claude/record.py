"""Claude Code's record: finding the agent's transcript, following it, and seeing a turn end."""

import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from dispatcher.model.record_entries import Ended, Entry, Rejected, Reply
from dispatcher.model.states import State
from dispatcher.runtimes.claude import files, is_process, sessions, spending, usage_limit, version1
from dispatcher.runtimes.claude.activity import activity_of
from dispatcher.runtimes.claude.cursor import ClaudeCursor
from dispatcher.runtimes.claude.transcript import entry_of
from dispatcher.runtimes.protocol import Record
from dispatcher.runtimes.values import Activity, Agent, Encoded
from dispatcher.system import processes
from dispatcher.system.json_files import JsonObject, read_lines, read_object, size_of
from dispatcher.system.long_json import LONGEST_STRING
from dispatcher.system.screen import Screen

# How long after our `Stop` hook has run the status turns idle, if that stop ended the turn.
_IDLE_EARLIEST_S = -0.01
_IDLE_LATEST_S = 0.05


class ClaudeRecord(Record[ClaudeCursor]):
    cursor_type = ClaudeCursor

    def mark(self, agent: Agent) -> ClaudeCursor:
        config = files.config_dir(processes.environment(agent.pid))
        status_file = files.find_status_file(config, agent.pid)
        cursor = ClaudeCursor(config_dir=str(config), status_file=str(status_file), marked_at=time.time())
        sessions.follow(cursor)
        if cursor.transcript:
            cursor.offset = size_of(cursor.transcript)
            cursor.news_from = ""
        return cursor

    def read(self, agent: Agent, cursor: ClaudeCursor, awaited: Encoded | None) -> Iterator[Entry]:
        # The old transcript first: `/clear` and `/resume` move the agent to another.
        yield from _read_transcript(cursor, awaited)
        sessions.follow(cursor)
        yield from _read_transcript(cursor, awaited)
        spending.count_subagents(cursor)
        if failure := usage_limit.end_without_notice(cursor):
            yield failure
        if agent.pane_dir and cursor.turn_is_open:
            yield from _early_end(agent.pane_dir / files.STOP_FILE, cursor)

    def activity(self, agent: Agent, cursor: ClaudeCursor, look: Callable[[], Screen]) -> Activity:
        return activity_of(cursor, look)

    def transcript(self, cursor: ClaudeCursor) -> str | None:
        return cursor.transcript

    def signals(self, agent: Agent, cursor: ClaudeCursor) -> Sequence[Path]:
        if cursor.transcript:
            return [Path(cursor.status_file), Path(cursor.transcript)]
        return [Path(cursor.status_file)]

    def is_open_elsewhere(self, cursor: ClaudeCursor) -> bool:
        for path in Path(cursor.config_dir, "sessions").glob("*.json"):
            if not path.stem.isdigit() or read_object(path).get("sessionId") != cursor.session:
                continue
            argv = processes.argv(int(path.stem))
            if is_process(argv) or _runs_a_job(argv):
                return True
        return False

    def upgrade_cursor(self, old: JsonObject) -> JsonObject:
        return version1.upgrade_cursor(old)


def _runs_a_job(argv: Sequence[str]) -> bool:
    return bool(argv) and argv[0].startswith("claude bg-")


def _read_transcript(cursor: ClaudeCursor, awaited: Encoded | None) -> Iterator[Entry]:
    if not cursor.transcript:
        return
    for record, offset in read_lines(cursor.transcript, cursor.offset):
        entry = entry_of(record, cursor) if _is_news(record, cursor) else None
        cursor.offset = offset
        cursor.count(spending.spent_in(record))
        if entry and not _is_a_persons_typo(entry, awaited):
            yield entry


def _is_news(record: JsonObject, cursor: ClaudeCursor) -> bool:
    """Whether a record is the agent's own, not a subagent's, and was written since the mark."""
    timestamp: str = record.get("timestamp", "")
    return timestamp >= cursor.news_from and not record.get("isSidechain")


def _is_a_persons_typo(entry: Entry, awaited: Encoded | None) -> bool:
    """Whether an entry tells of an unknown command other than the one whose receipt we wait for."""
    if not awaited or not isinstance(entry, Rejected) or not entry.unknown_command:
        return False
    return not awaited.command or awaited.command not in entry.detail


def _early_end(stop_file: Path, cursor: ClaudeCursor) -> Iterator[Entry]:
    """Yield the turn's end as our `Stop` hook saw it, 0.1 s before the transcript tells."""
    # A huge reply is left to the transcript, which keeps all of it.
    stop = read_object(stop_file, most_bytes=LONGEST_STRING)
    if stop.get("prompt_id") != cursor.prompt_id or cursor.started_background_work:
        return
    if stop.get("background_tasks") != [] or stop.get("session_crons") != []:
        return
    if not _went_idle_at_stop(stop_file, cursor):
        return
    cursor.turn_is_open = False
    cursor.ended_early = True
    yield Reply(stop.get("last_assistant_message") or "")
    yield Ended(State.DONE)


def _went_idle_at_stop(stop_file: Path, cursor: ClaudeCursor) -> bool:
    """Whether the agent went idle as our hook ran. Another `Stop` hook may have kept the turn going."""
    status = files.read_status(cursor.status_file)
    try:
        delay = status.since - stop_file.stat().st_mtime
    except FileNotFoundError:
        return False
    return status.state == "idle" and _IDLE_EARLIEST_S < delay < _IDLE_LATEST_S


RECORD = ClaudeRecord()
