"""Gemini CLI's record: its log and its transcript, read together in the order in which they were written."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from dispatcher.model.record_entries import Entry
from dispatcher.runtimes.gemini import (
    files,
    is_process,
    messages,
    settings,
    spending,
    transcript,
    typed_log,
    version1,
)
from dispatcher.runtimes.gemini.activity import current_activity
from dispatcher.runtimes.gemini.cursor import GeminiCursor, Identity
from dispatcher.runtimes.protocol import Record
from dispatcher.runtimes.values import Activity, Agent, Encoded
from dispatcher.system import processes
from dispatcher.system.json_files import JsonObject, read_lines, size_of
from dispatcher.system.processes import Process
from dispatcher.system.screen import Screen

_SESSION_ARGUMENT = r" (?:-r|--resume|--session-id)[ =]([0-9a-f-]{36})(?: |$)"
_RESUME_OPTION = r"(-r|--resume)(=|$)"


class GeminiRecord(Record[GeminiCursor]):
    cursor_type = GeminiCursor

    def mark(self, agent: Agent) -> GeminiCursor:
        worker_pid = _worker_pid(agent)
        cursor = GeminiCursor(
            home=str(settings.home_of(processes.environment(agent.pid))),
            folder=str(self.folder(agent)),
            worker=Process.of(worker_pid),
            session_argument=_session_argument(processes.argv(worker_pid)),
            since=files.timestamp(time.time()),
        )
        cursor.store = files.find_store(cursor)
        cursor.sizes_at_mark = _transcript_sizes(cursor)
        return cursor

    def read(self, agent: Agent, cursor: GeminiCursor, awaited: Encoded | None) -> Iterator[Entry]:
        if not cursor.is_identified:
            _identify(cursor, awaited)
        while True:
            # The transcript first: whatever it holds of a prompt, the log held before.
            lines = list(read_lines(cursor.transcript, cursor.offset)) if cursor.transcript else []
            news = typed_log.read_news(cursor, awaited)
            if news is None:
                return
            for record, offset in lines:
                if news.typed and record.get("timestamp", "") >= news.typed.at:
                    break
                yield from _take_record(record, offset, cursor, awaited)
            if not news.typed:
                cursor.log_size = news.size
                spending.count_subagents(cursor)
                return
            entries = typed_log.take(news.typed, cursor)
            if entries is None:
                cursor.turn.pending_opening = messages.opening(news.typed.text)
                return
            yield from entries

    def activity(self, agent: Agent, cursor: GeminiCursor, look: Callable[[], Screen]) -> Activity:
        return current_activity(cursor, look)

    def transcript(self, cursor: GeminiCursor) -> str | None:
        return cursor.identity.transcript

    def signals(self, agent: Agent, cursor: GeminiCursor) -> Sequence[Path]:
        paths = []
        if cursor.store:
            paths.append(Path(cursor.store, files.LOG_NAME))
        if cursor.identity.transcript:
            paths.append(Path(cursor.identity.transcript))
        return paths

    def is_open_elsewhere(self, cursor: GeminiCursor) -> bool:
        if cursor.worker and cursor.worker.is_alive():
            return True
        return any(_has_reopened(pid, cursor) for pid in processes.running(is_process))

    def upgrade_cursor(self, old: JsonObject) -> JsonObject:
        return version1.upgrade(old)


def _worker_pid(agent: Agent) -> int:
    """Return the process that does the work. The one in the pane only starts it, and at times restarts it."""
    descendants = list(processes.family(agent.pid))[1:]
    if descendants and is_process(processes.argv(descendants[0])):
        return descendants[0]
    return agent.pid


def _session_argument(argv: Sequence[str]) -> str | None:
    found = re.search(_SESSION_ARGUMENT, " ".join(argv))
    return found[1] if found else None


def _transcript_sizes(cursor: GeminiCursor) -> dict[str, int]:
    """Return the size of each transcript written since the worker started, or none if it is not ready."""
    started = cursor.worker.exact_start() if cursor.worker else 0
    sizes = {path: size_of(path) for path in files.transcripts(cursor) if files.modified_at(path) >= started}
    if cursor.session_argument:
        # Until it writes to the conversation that it reopens, a prompt would go to an empty stand-in.
        reopened = files.first_transcript(cursor, cursor.session_argument)
        if reopened and reopened not in sizes:
            return {}
    return sizes


def _identify(cursor: GeminiCursor, awaited: Encoded | None) -> None:
    """Give a new mark what earlier turns learnt about its process, or else what its arguments say."""
    pid = cursor.worker.pid if cursor.worker else 0
    if not cursor.worker or cursor.identity.pid != pid:
        # A text to look for is surer: `/clear` leaves the arguments naming an old session.
        session = None if awaited else cursor.session_argument
        cursor.identity = Identity(pid, author=session, session=session)
    identity = cursor.identity
    # A person's `/clear` may have been under way at the mark, so the log is read on from where it was left.
    if identity.transcript and identity.last_typed_at:
        cursor.since = identity.last_typed_at
    cursor.follow(identity.transcript)
    cursor.session = identity.session
    cursor.is_identified = True


def _take_record(
    record: JsonObject, offset: int, cursor: GeminiCursor, awaited: Encoded | None
) -> Iterator[Entry]:
    """Yield a record's entries, and move the cursor to `offset` just before the last of them.

    So a reader who stops at a reply still finds the end that comes with it.
    """
    cursor.count(spending.spent_in(record))
    entries = transcript.take(record, cursor, awaited)
    yield from entries[:-1]
    cursor.offset = offset
    yield from entries[-1:]


def _has_reopened(pid: int, cursor: GeminiCursor) -> bool:
    """Whether a Gemini CLI was started on the cursor's conversation."""
    argv = processes.argv(pid)
    if str(processes.folder(pid)) != cursor.folder:
        return False
    named = _session_argument(argv)
    if named == cursor.session:
        return True
    if named or not any(re.match(_RESUME_OPTION, word) for word in argv):
        return False
    # Given `--resume latest` or a number, it shows which conversation it took by writing to it.
    process = Process.of(pid)
    return process is not None and files.modified_at(cursor.identity.transcript) >= process.started


RECORD = GeminiRecord()
