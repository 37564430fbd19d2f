"""opencode's record: what its database, and its screen, say of one agent."""

import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from dispatcher.model.record_entries import Entry
from dispatcher.runtimes.opencode import RUNTIME, files, plugin, sessions, spending, version1
from dispatcher.runtimes.opencode.cursor import OpencodeCursor, Position
from dispatcher.runtimes.opencode.database import Database
from dispatcher.runtimes.opencode.entries import read_session
from dispatcher.runtimes.opencode.messages import Message
from dispatcher.runtimes.opencode.panel import Panel
from dispatcher.runtimes.opencode.screen import dialog_in
from dispatcher.runtimes.protocol import Record
from dispatcher.runtimes.values import Activity, Agent, Doing, Encoded
from dispatcher.system import processes
from dispatcher.system.json_files import JsonObject
from dispatcher.system.polling import poll
from dispatcher.system.processes import Process
from dispatcher.system.screen import Screen

_EXIT_S = 15


class OpencodeRecord(Record[OpencodeCursor]):
    cursor_type = OpencodeCursor

    def mark(self, agent: Agent) -> OpencodeCursor:
        return OpencodeCursor(
            database=str(files.database_path(processes.environment(agent.pid))),
            folder=str(self.folder(agent)),
            process=Process.of(agent.pid),
            after=Position(int(time.time() * 1000)),
            named_session=sessions.named_by(agent.pid),
        )

    def read(self, agent: Agent, cursor: OpencodeCursor, awaited: Encoded | None) -> Iterator[Entry]:
        if awaited and awaited.command == "/clear":
            # It leaves the session, and stores nothing until the next prompt.
            cursor.set_session(None)
            return
        cursor.set_session(cursor.session or cursor.known_session)
        try:
            with Database(cursor.database) as database:
                yield from read_session(database, cursor, awaited)
                if not cursor.turn_is_open:
                    sessions.follow(database, agent, cursor, awaited)
                    yield from read_session(database, cursor, awaited)
                spending.count_subagents(database, cursor)
        except sqlite3.OperationalError as error:
            # The database may not be there yet, or be locked for a moment. A missing column will not pass.
            if error.sqlite_errorcode == sqlite3.SQLITE_ERROR:
                raise

    def activity(self, agent: Agent, cursor: OpencodeCursor, look: Callable[[], Screen]) -> Activity:
        panel = Panel.of(look())
        last = _last_message(cursor)
        since = last.created_at if last else 0
        if dialog := dialog_in(panel):
            return Activity(Doing.WAITING, since, dialog)
        if panel.offers_interrupt or (last and _is_pending(last, cursor.process)):
            return Activity(Doing.BUSY, since)
        # The composer is drawn before the commands are loaded, and until then a command is plain text.
        if plugin.is_installed(agent) and not plugin.report(agent):
            return Activity(Doing.UNKNOWN)
        return Activity(Doing.IDLE, max(since, cursor.doubted_at))

    def transcript(self, cursor: OpencodeCursor) -> str | None:
        return cursor.database

    def signals(self, agent: Agent, cursor: OpencodeCursor) -> Sequence[Path]:
        return [plugin.pulse(agent) or Path(f"{cursor.database}-wal")]

    def is_known_by_folder(self, agent: Agent) -> bool:
        return not plugin.is_installed(agent)

    def is_open_elsewhere(self, cursor: OpencodeCursor) -> bool:
        if process := cursor.process:  # It outlives its pane for a moment.
            poll(lambda: not process.is_alive(), _EXIT_S)
        return sessions.may_be_open(cursor)

    def upgrade_cursor(self, old: JsonObject) -> JsonObject:
        return version1.upgrade_cursor(old)


def _last_message(cursor: OpencodeCursor) -> Message | None:
    try:
        with Database(cursor.database) as database:
            return database.last_message(cursor.session)
    except sqlite3.OperationalError:  # An agent that is starting may not have made its tables yet.
        return None


def _is_pending(message: Message, process: Process | None) -> bool:
    """Whether this process still has to finish a message, or to answer it."""
    if process is None or message.created_at <= process.started:
        return False
    if message.step:
        return not message.step.is_complete
    return time.time() - message.created_at < RUNTIME.quirks.record_lag_s


RECORD = OpencodeRecord()
