"""The ledger: every turn, and how far it has come."""

import contextlib
import json
import os
import sqlite3
from collections.abc import Iterator
from enum import IntEnum, StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from dispatcher.model.errors import BadInput
from dispatcher.store import migrations
from dispatcher.store.files import state_dir, state_folder
from dispatcher.system.git import Repo


class _Damaged(BadInput):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} is damaged; `dispatch-ticket close --force ID` sets it aside")


class State(StrEnum):
    STALLED = "stalled"
    WORKING = "working"
    BLOCKED = "blocked"
    PARKED = "parked"
    DONE = "done"
    INCOMPLETE = "incomplete"
    FAILED = "failed"
    INTERRUPTED = "interrupted"
    GONE = "gone"

    @property
    def is_running(self) -> bool:
        return self in (State.WORKING, State.BLOCKED)

    @property
    def is_over(self) -> bool:
        return self not in (State.STALLED, State.WORKING, State.BLOCKED, State.PARKED)


class Stage(IntEnum):
    """How far the typing has come. Each is recorded before the step that it names."""

    INTENT = 0
    PASTE = 1
    SUBMIT = 2


class Moment(StrEnum):
    """When in a turn a snapshot was taken."""

    START = "start"
    END = "end"


class Turn(NamedTuple):
    token: str
    number: int
    dispatch_id: str
    progress: dict[str, Any]  # What has been read of the agent's record: see `turns.progress`.
    gated: bool = True
    stage: Stage = Stage.INTENT
    typed_at: float = 0
    state: State = State.STALLED
    detail: str = ""
    announced: str = ""  # The last state, with its dialog, that counted as a change.
    changed_at: float = 0
    reported_at: float = -1  # The `changed_at` that a `wait` last reported.
    watcher_pid: int | None = None


class Ledger:
    """One connection, for one thread. Reading makes no file."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self.path = state_dir(repo) / "ledger.sqlite"
        self._connection: sqlite3.Connection | None = None

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _connect(self) -> sqlite3.Connection:
        state_folder(self._repo)
        if not self.path.exists():
            # Never opened once it exists: closing any descriptor of it would drop SQLite's locks.
            with contextlib.suppress(FileExistsError):
                os.close(os.open(self.path, os.O_CREAT | os.O_EXCL, 0o600))
        connection = sqlite3.connect(self.path, timeout=60, isolation_level=None)
        migrations.bring_up_to_date(self._repo, connection, self.path)
        return connection

    def _sql(self, statement: str, *values: object) -> list[Any]:
        if not self._connection and statement.startswith("SELECT") and not self.path.exists():
            return []
        try:
            self._connection = self._connection or self._connect()
            return self._connection.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                raise _Damaged(self.path) from None
            raise BadInput(
                f"cannot use {self.path}: {error}; check the disk's free space and the folder's permissions, "
                "then `dispatch-ticket status` shows what stands"
            ) from None

    def serial(self) -> int:
        """Tells this ledger from one that replaced it."""
        return int(self._sql("PRAGMA application_id")[0][0])

    def check(self) -> None:
        if self._sql("SELECT * FROM pragma_quick_check") not in ([], [("ok",)]):
            raise _Damaged(self.path)

    def set_aside_if_damaged(self) -> None:
        try:
            self.check()
        except _Damaged:
            self.close()
            for file in self.path.parent.glob(f"{self.path.name}*"):
                file.rename(file.with_name(f"damaged-{file.name}"))

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        self._sql("BEGIN IMMEDIATE")
        try:
            yield
            self._sql("COMMIT")
        finally:
            if self._connection and self._connection.in_transaction:
                self._connection.rollback()

    @contextlib.contextmanager
    def unsynced(self) -> Iterator[None]:
        """For writes that a power cut may take back, since looking again finds the same."""
        self._sql("PRAGMA synchronous = NORMAL")
        try:
            yield
        finally:
            self._sql("PRAGMA synchronous = FULL")

    def add(self, turn: Turn, text: str, start: str) -> Turn:
        row = turn._replace(progress=json.dumps(turn.progress))  # type: ignore[arg-type]
        with self.transaction():
            self._sql(
                f"INSERT INTO turns ({', '.join(Turn._fields)}) VALUES (?{', ?' * (len(row) - 1)})", *row
            )
            # As JSON, since an agent's record can hold halves of a character that SQLite refuses.
            self._sql(
                "INSERT INTO intents VALUES (?, ?, ?, 'null')", turn.token, turn.number, json.dumps(text)
            )
            self.put_snapshot(turn, Moment.START, start)
        return turn

    def put_snapshot(self, turn: Turn, moment: Moment, body: str) -> None:
        self._sql(
            "INSERT OR REPLACE INTO snapshots VALUES (?, ?, ?, ?)", turn.token, turn.number, moment, body
        )

    def snapshot(self, turn: Turn, moment: Moment) -> str | None:
        question = "SELECT body FROM snapshots WHERE token = ? AND number = ? AND moment = ?"
        rows = self._sql(question, turn.token, turn.number, moment)
        return str(rows[0][0]) if rows else None

    def update(self, turn: Turn, **changes: Any) -> Turn:
        """Writes only these columns, so that a sender and a watcher keep each other's."""
        values = [json.dumps(value) if name == "progress" else value for name, value in changes.items()]
        values = [
            value.encode(errors="replace").decode() if type(value) is str else value for value in values
        ]
        columns = ", ".join(f"{name} = ?" for name in changes)
        self._sql(f"UPDATE turns SET {columns} WHERE token = ? AND number = ?", *values, *turn[:2])
        return turn._replace(**changes)

    def turn(self, token: str, number: int | None = None) -> Turn | None:
        """Turn `number`, or the latest."""
        rows = self._sql(
            f"SELECT {', '.join(Turn._fields)} FROM turns WHERE token = ? AND number = coalesce(?, number) "
            "ORDER BY number DESC LIMIT 1",
            token,
            number,
        )
        if not rows:
            return None
        raw = Turn(*rows[0])
        progress = json.loads(rows[0][Turn._fields.index("progress")])
        return raw._replace(
            progress=progress, gated=bool(raw.gated), stage=Stage(raw.stage), state=State(raw.state)
        )

    def last_of(self, dispatch_id: str) -> Turn | None:
        """The latest turn under this id, for a dispatch whose marker is no more."""
        rows = self._sql(
            "SELECT token FROM turns WHERE dispatch_id = ? ORDER BY rowid DESC LIMIT 1", dispatch_id
        )
        return self.turn(rows[0][0]) if rows else None

    def text(self, turn: Turn) -> str:
        rows = self._sql("SELECT text FROM intents WHERE token = ? AND number = ?", turn.token, turn.number)
        return str(json.loads(rows[0][0]))

    def version_1_baseline(self, turn: Turn) -> str:
        """Return what version 1 noted of the worktree in place of a snapshot."""
        question = "SELECT baseline FROM intents WHERE token = ? AND number = ?"
        return str(self._sql(question, turn.token, turn.number)[0][0])

    def note_output(self, path: str, token: str, digest: str) -> None:
        self._sql("INSERT OR REPLACE INTO outputs VALUES (?, ?, ?)", path, token, digest)

    def output(self, path: str) -> tuple[str, str] | None:
        """The token that last copied an output to `path` in the main checkout, and its digest."""
        rows = self._sql(
            "SELECT token, digest FROM outputs WHERE path = ?", path.encode(errors="replace").decode()
        )
        return rows[0] if rows else None

    def queue_notice(self, body: dict[str, Any]) -> None:
        self._sql("INSERT INTO notices (body) VALUES (?)", json.dumps(body))

    def take_notice(self) -> str | None:
        with self.transaction():
            rows = self._sql("SELECT id, body FROM notices ORDER BY id LIMIT 1")
            if rows:
                self._sql("DELETE FROM notices WHERE id = ?", rows[0][0])
        return rows[0][1] if rows else None
