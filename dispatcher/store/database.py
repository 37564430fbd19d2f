"""The connection to the ledger's SQLite file."""

import contextlib
import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from dispatcher.model.errors import BadInput
from dispatcher.store import migrations
from dispatcher.store.folders import ensure_state_dir, state_dir
from dispatcher.system.git import Repo

_BUSY_PATIENCE_S = 60


class DamagedLedger(BadInput):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} is damaged; `dispatch-ticket close --force ID` sets it aside")


def storable(text: str) -> str:
    """Return the text without half characters, which SQLite refuses."""
    return text.encode(errors="replace").decode()


class Database:
    """One connection, for one thread. It is opened at its first use, and reading makes no file."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self.path = state_dir(repo) / "ledger.sqlite"
        self._connection: sqlite3.Connection | None = None

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _connect(self) -> sqlite3.Connection:
        ensure_state_dir(self._repo)
        if not self.path.exists():
            # Never opened once it exists: closing any descriptor of it would drop SQLite's locks.
            with contextlib.suppress(FileExistsError):
                os.close(os.open(self.path, os.O_CREAT | os.O_EXCL, 0o600))
        connection = sqlite3.connect(self.path, timeout=_BUSY_PATIENCE_S, isolation_level=None)
        connection.row_factory = sqlite3.Row
        connection.execute("PRAGMA fullfsync = ON")  # Only macOS needs it.
        migrations.bring_up_to_date(self._repo, connection, self.path)
        return connection

    def read(self, question: str, *values: object) -> list[sqlite3.Row]:
        if not self._connection and not self.path.exists():
            return []
        return self.run(question, *values)

    def run(self, statement: str, *values: object) -> list[sqlite3.Row]:
        try:
            if not self._connection:
                self._connection = self._connect()
            return self._connection.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                raise DamagedLedger(self.path) from None
            raise BadInput(
                f"cannot use {self.path}: {error}; check the disk's free space and the folder's permissions, "
                "then `dispatch-ticket status` shows what stands"
            ) from None

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """Make the writes within all or nothing. Every other writer waits, so run no program here."""
        self.run("BEGIN IMMEDIATE")
        try:
            yield
            self.run("COMMIT")
        finally:
            if self._connection and self._connection.in_transaction:
                self._connection.rollback()

    @contextlib.contextmanager
    def unsynced(self) -> Iterator[None]:
        """Spare the writes within the wait for the disk. For those that looking again would repeat."""
        self.run("PRAGMA synchronous = NORMAL")
        try:
            yield
        finally:
            self.run("PRAGMA synchronous = FULL")
