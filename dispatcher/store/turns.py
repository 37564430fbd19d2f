"""The ledger's turns, and the text of each."""

import json
import sqlite3

from dispatcher.model.states import Stage, State
from dispatcher.model.turn import Attempt, Progress, Turn
from dispatcher.store import codec, version1
from dispatcher.store.database import Database, storable


class Turns:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, turn: Turn, text: str) -> None:
        """Store a new turn. The caller holds a transaction."""
        row = {"token": turn.token, "number": turn.number, "dispatch_id": turn.dispatch_id, "reported_at": -1}
        row |= _changing_columns(turn)
        placeholders = ", ".join("?" for _ in row)
        self._database.run(f"INSERT INTO turns ({', '.join(row)}) VALUES ({placeholders})", *row.values())
        # As JSON, since an agent's record can hold halves of a character.
        statement = "INSERT INTO intents VALUES (?, ?, ?, 'null')"
        self._database.run(statement, turn.token, turn.number, json.dumps(text))

    def save(self, turn: Turn) -> None:
        """Store a turn as its next revision. The caller has read it in the same transaction."""
        turn.revision += 1
        row = _changing_columns(turn)
        assignments = ", ".join(f"{column} = ?" for column in row)
        statement = f"UPDATE turns SET {assignments} WHERE token = ? AND number = ?"
        self._database.run(statement, *row.values(), turn.token, turn.number)

    def set_watcher(self, turn: Turn, pid: int) -> None:
        statement = "UPDATE turns SET watcher_pid = ? WHERE token = ? AND number = ?"
        self._database.run(statement, pid, turn.token, turn.number)
        turn.watcher_pid = pid

    def get(self, token: str, number: int) -> Turn | None:
        return self._first("SELECT * FROM turns WHERE token = ? AND number = ?", token, number)

    def latest(self, token: str) -> Turn | None:
        return self._first("SELECT * FROM turns WHERE token = ? ORDER BY number DESC LIMIT 1", token)

    def all(self, token: str) -> list[Turn]:
        rows = self._database.read("SELECT * FROM turns WHERE token = ? ORDER BY number", token)
        return [_turn(row) for row in rows]

    def is_current(self, turn: Turn) -> bool:
        """Whether this is still its dispatch's latest turn, and nobody has changed it since it was read."""
        question = "SELECT number, revision FROM turns WHERE token = ? ORDER BY number DESC LIMIT 1"
        rows = self._database.read(question, turn.token)
        return any(row["number"] == turn.number and row["revision"] == turn.revision for row in rows)

    def _first(self, question: str, *values: object) -> Turn | None:
        rows = self._database.read(question, *values)
        return _turn(rows[0]) if rows else None

    def text(self, turn: Turn) -> str:
        """Return what the agent was told. It is empty once `prune` has dropped it."""
        question = "SELECT text FROM intents WHERE token = ? AND number = ?"
        rows = self._database.read(question, turn.token, turn.number)
        return codec.decode(rows[0]["text"], str) if rows else ""

    def version_1_baseline(self, token: str, number: int) -> str:
        """Return what version 1 noted of the worktree in place of a snapshot."""
        (row,) = self._database.read(
            "SELECT baseline FROM intents WHERE token = ? AND number = ?", token, number
        )
        return str(row["baseline"])

    def version_1_was_reported(self, turn: Turn) -> bool:
        """Whether a `wait` of version 1 has told someone of the turn's present state."""
        question = "SELECT 1 FROM turns WHERE token = ? AND number = ? AND reported_at = changed_at"
        return bool(self._database.read(question, turn.token, turn.number))


def _changing_columns(turn: Turn) -> dict[str, object]:
    return {
        "cursor": turn.cursor,
        "progress": codec.encode(turn.progress),
        "gated": turn.gated,
        "stage": turn.stage,
        "typed_at": turn.typed_at,
        "state": turn.state,
        "detail": storable(turn.detail),
        "announced": storable(turn.announced),
        "changed_at": turn.changed_at,
        "retries_used": turn.retries_used,
        "remedies": codec.encode(turn.remedies),
        "revision": turn.revision,
    }


def _turn(row: sqlite3.Row) -> Turn:
    progress = json.loads(row["progress"])
    cursor = row["cursor"]
    if "cursor" in progress:  # Version 1 wrote it.
        cursor = json.dumps(progress["cursor"])
        progress = version1.upgrade_progress(progress)
    return Turn(
        token=row["token"],
        number=row["number"],
        dispatch_id=row["dispatch_id"],
        cursor=cursor,
        progress=codec.convert(progress, Progress),
        gated=bool(row["gated"]),
        stage=Stage(row["stage"]),
        typed_at=row["typed_at"],
        state=State(row["state"]),
        detail=row["detail"],
        announced=row["announced"],
        changed_at=row["changed_at"],
        watcher_pid=row["watcher_pid"],
        retries_used=row["retries_used"],
        remedies=codec.decode(row["remedies"], tuple[Attempt, ...]),
        revision=row["revision"],
    )
