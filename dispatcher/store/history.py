"""The ledger, read across its tables: one summary for each dispatch, and dropping a dispatch's history.

A dispatch has a history for as long as the text of its first turn is stored.
"""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass

from dispatcher.model.states import State
from dispatcher.model.usage import Usage
from dispatcher.store import codec
from dispatcher.store.database import Database, storable
from dispatcher.store.snapshots import Moment
from dispatcher.store.turns import Turns

# SQLite picks the few values out of the JSON, so that no reply or snapshot is loaded.
# A dispatch that version 1 closed has turns, and no row in `closed`.
_SUMMARIES = """
    WITH spans AS (
        SELECT token, max(number) AS number,
            min(CASE WHEN typed_at > 0 THEN typed_at ELSE changed_at END) AS started_at,
            total(CASE WHEN typed_at > 0 THEN max(json_extract(progress, '$.heard_at') - typed_at, 0) END)
                AS seconds
        FROM turns WHERE ?1 IS NULL OR dispatch_id = ?1 GROUP BY token
    )
    SELECT spans.*, turns.dispatch_id, turns.state, turns.changed_at, closed.closed_at,
        json_extract(turns.progress, '$.verdict.state', '$.unknown_command', '$.usage') AS progress,
        json_extract(closed.marker, '$.ticket', '$.role', '$.runtime', '$.branch') AS marker,
        CASE WHEN json_extract(landings.body, '$.is_logged') THEN json_extract(landings.body, '$.commit') END
            AS landed,
        (
            SELECT json_array_length(body, '$.work.commits') FROM snapshots
            WHERE token = spans.token AND moment != 'start' ORDER BY number DESC, moment = 'end' LIMIT 1
        ) AS commits
    FROM spans JOIN turns USING (token, number)
        LEFT JOIN closed ON closed.token = spans.token LEFT JOIN landings ON landings.token = spans.token
    WHERE EXISTS (SELECT 1 FROM intents WHERE token = spans.token AND number = 1)
        AND max(turns.changed_at, coalesce(closed.closed_at, 0)) >= ?2
    ORDER BY spans.started_at
"""


@dataclass(slots=True)
class Summary:
    token: str
    id: str
    last_turn: int
    state: State
    verdict: State | None  # What the last turn closed with. Its state may be `gone` by now.
    was_rolled_back: bool
    started_at: float
    changed_at: float
    closed_at: float | None
    seconds: float
    commits: int | None
    landed: str | None
    usage: Usage | None
    # From the marker, once it is closed.
    ticket: str | None
    role: str | None
    runtime: str | None
    branch: str | None


class History:
    def __init__(self, database: Database, turns: Turns) -> None:
        self._database = database
        self._turns = turns

    def summaries(self, dispatch_id: str | None = None, since: float = 0) -> Iterator[Summary]:
        """Yield the dispatches that have changed or were closed since then, oldest first."""
        wanted = None if dispatch_id is None else storable(dispatch_id)
        return map(_summary, self._database.read(_SUMMARIES, wanted, since))

    def size(self, token: str) -> int:
        """Return about how many bytes a dispatch's history takes in the ledger."""
        question = """
            SELECT (SELECT total(length(text)) FROM intents WHERE token = ?1)
                + (SELECT total(length(progress)) FROM turns WHERE token = ?1)
                + (SELECT total(length(body)) FROM snapshots WHERE token = ?1)
                + (SELECT total(length(body)) FROM events WHERE token = ?1) AS size
        """
        (row,) = self._database.read(question, token)
        return int(row["size"])

    def drop(self, token: str) -> None:
        """Delete a closed dispatch's history. The caller holds a transaction.

        What tells that its ticket got through stays: its marker, its landing, its last turn without the
        reply, and the commit at which that ended.
        """
        last = self._turns.latest(token)
        if not last:
            return
        last.progress.reply = None
        last.progress.successor = None
        self._turns.save(last)
        run = self._database.run
        run("DELETE FROM turns WHERE token = ? AND number < ?", token, last.number)
        statement = "DELETE FROM snapshots WHERE token = ? AND (number < ? OR moment != ?)"
        run(statement, token, last.number, Moment.END)
        for table in ("intents", "events", "positions"):
            run(f"DELETE FROM {table} WHERE token = ?", token)


def _summary(row: sqlite3.Row) -> Summary:
    verdict, is_unknown_command, usage = json.loads(row["progress"])
    ticket, role, runtime, branch = json.loads(row["marker"] or "[null, null, null, null]")
    return Summary(
        token=row["token"],
        id=row["dispatch_id"],
        last_turn=row["number"],
        state=State(row["state"]),
        verdict=State(verdict) if verdict else None,
        was_rolled_back=row["number"] == 1 and bool(is_unknown_command),
        started_at=row["started_at"],
        changed_at=row["changed_at"],
        closed_at=row["closed_at"],
        seconds=row["seconds"],
        commits=row["commits"],
        landed=row["landed"],
        usage=codec.convert(usage, Usage) if usage else None,
        ticket=ticket,
        role=role,
        runtime=runtime,
        branch=branch,
    )
