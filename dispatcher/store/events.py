"""The one table of events, and how far each of its readers has come."""

import sqlite3

from dispatcher.model.events import Event, EventKind
from dispatcher.model.turn import Turn
from dispatcher.store import codec
from dispatcher.store.database import Database

# In place of a token, for a reader that goes through the events of all dispatches together.
EVERY_DISPATCH = ""


class Events:
    def __init__(self, database: Database) -> None:
        self._database = database

    def append(self, event: Event) -> int:
        """Store an event, and return its id."""
        statement = "INSERT INTO events (token, turn, kind, at, body) VALUES (?, ?, ?, ?, ?)"
        self._database.run(statement, event.token, event.turn, event.kind, event.at, codec.encode(event))
        (row,) = self._database.run("SELECT last_insert_rowid() AS id")
        return int(row["id"])

    def after(self, position: int, token: str) -> list[Event]:
        """Return a dispatch's events that are later than `position`, oldest first."""
        question = "SELECT id, body FROM events WHERE token = ? AND id > ? ORDER BY id"
        return [_event(row) for row in self._database.read(question, token, position)]

    def next_change(self, position: int) -> Event | None:
        """Return the first change or landing of any dispatch that is later than `position`."""
        question = "SELECT id, body FROM events WHERE id > ? AND kind IN (?, ?) ORDER BY id LIMIT 1"
        rows = self._database.read(question, position, EventKind.CHANGED, EventKind.LANDED)
        return _event(rows[0]) if rows else None

    def tokens_with_changes_after(self, position: int) -> set[str]:
        """Return the dispatches for which `next_change` has yet to give something."""
        question = "SELECT DISTINCT token FROM events WHERE id > ? AND kind IN (?, ?)"
        rows = self._database.read(question, position, EventKind.CHANGED, EventKind.LANDED)
        return {row["token"] for row in rows}

    def last_change_id(self, turn: Turn) -> int:
        """Return the id of the change that brought this copy of a turn to its state, or 0."""
        question = "SELECT max(id) AS id FROM events WHERE token = ? AND turn = ? AND kind = ? AND at <= ?"
        (row,) = self._database.read(question, turn.token, turn.number, EventKind.CHANGED, turn.changed_at)
        return int(row["id"] or 0)

    def positions(self, token: str) -> dict[str, int]:
        """Return, by each reader's name, the id of the last event that it has dealt with."""
        rows = self._database.read("SELECT reader, event_id FROM positions WHERE token = ?", token)
        return {row["reader"]: row["event_id"] for row in rows}

    def position(self, reader: str, token: str) -> int:
        return self.positions(token).get(reader, 0)

    def advance(self, reader: str, token: str, event_id: int) -> None:
        """Note that a reader has dealt with the events up to this one. It never moves back."""
        statement = (
            "INSERT INTO positions VALUES (?, ?, ?) "
            "ON CONFLICT (token, reader) DO UPDATE SET event_id = max(event_id, excluded.event_id)"
        )
        self._database.run(statement, token, reader, event_id)


def _event(row: sqlite3.Row) -> Event:
    event = codec.decode(row["body"], Event)
    event.id = row["id"]
    return event
