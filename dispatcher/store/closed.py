"""The ledger's record of closed dispatches: each one's marker, as it last stood."""

import time
from collections.abc import Iterator

from dispatcher.store import codec
from dispatcher.store.database import Database
from dispatcher.store.markers import Marker


class ClosedDispatches:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, marker: Marker) -> None:
        statement = "INSERT OR REPLACE INTO closed VALUES (?, ?, ?, ?)"
        self._database.run(statement, marker.token, marker.id, time.time(), codec.encode(marker))

    def update(self, marker: Marker) -> None:
        self._database.run("UPDATE closed SET marker = ? WHERE token = ?", codec.encode(marker), marker.token)

    def by_token(self, token: str) -> Marker | None:
        return self._first("SELECT marker FROM closed WHERE token = ?", token)

    def last_called(self, dispatch_id: str) -> Marker | None:
        """Return the latest of the closed dispatches that had this id."""
        question = "SELECT marker FROM closed WHERE dispatch_id = ? ORDER BY rowid DESC LIMIT 1"
        return self._first(question, dispatch_id)

    def all_called(self, dispatch_id: str) -> list[Marker]:
        """Return the closed dispatches that had this id, newest first."""
        question = "SELECT marker FROM closed WHERE dispatch_id = ? ORDER BY rowid DESC"
        return [codec.decode(row["marker"], Marker) for row in self._database.read(question, dispatch_id)]

    def newest_first(self) -> Iterator[Marker]:
        for row in self._database.read("SELECT marker FROM closed ORDER BY rowid DESC"):
            yield codec.decode(row["marker"], Marker)

    def started_at(self, commit: str) -> list[Marker]:
        """Return the closed dispatches whose worktrees began at this commit, oldest first."""
        rows = self._database.read("SELECT marker FROM closed WHERE instr(marker, ?) ORDER BY rowid", commit)
        found = [codec.decode(row["marker"], Marker) for row in rows]
        return [marker for marker in found if marker.start_commit == commit]

    def _first(self, question: str, value: str) -> Marker | None:
        rows = self._database.read(question, value)
        return codec.decode(rows[0]["marker"], Marker) if rows else None
