"""The ledger's record of each turn's snapshots. The files themselves are in git."""

from enum import StrEnum
from typing import TypeVar

from dispatcher.model.turn import Turn
from dispatcher.store import codec
from dispatcher.store.database import Database

T = TypeVar("T")


class Moment(StrEnum):
    """When in a turn a snapshot was taken."""

    START = "start"
    END = "end"
    CLOSE = "close"  # Its dispatch was closed before its end.


class Snapshots:
    def __init__(self, database: Database) -> None:
        self._database = database

    def put(self, turn: Turn, moment: Moment, record: object) -> None:
        statement = "INSERT OR REPLACE INTO snapshots VALUES (?, ?, ?, ?)"
        self._database.run(statement, turn.token, turn.number, moment, codec.encode(record))

    def get(self, turn: Turn, moment: Moment, kind: type[T]) -> T | None:
        question = "SELECT body FROM snapshots WHERE token = ? AND number = ? AND moment = ?"
        rows = self._database.read(question, turn.token, turn.number, moment)
        return codec.decode(rows[0]["body"], kind) if rows else None
