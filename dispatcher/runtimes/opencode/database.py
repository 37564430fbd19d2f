"""Queries of opencode's database, which we only ever read."""

import json
import sqlite3
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from dispatcher.runtimes.opencode.cursor import Position
from dispatcher.runtimes.opencode.messages import Message, Parts
from dispatcher.system import long_json

_PROMPTS_ELSEWHERE = """
    SELECT s.id, m.id, m.time_created
    FROM session s CROSS JOIN message m ON m.session_id = s.id
    WHERE (s.directory = :folder OR s.id IN (SELECT value FROM json_each(:sessions)))
      AND s.parent_id IS NULL
      AND s.id IS NOT :current
      AND (m.time_created, m.id) > (:created_ms, :message_id)
      AND json_extract(m.data, '$.role') = 'user'
    ORDER BY m.time_created, m.id
"""
_DESCENDANTS = """
    WITH RECURSIVE below(id) AS (
        SELECT id FROM session WHERE parent_id = ?
        UNION SELECT s.id FROM session s JOIN below ON s.parent_id = below.id
    )
    SELECT id FROM below
"""


@dataclass
class StoredPrompt:
    session: str
    position: Position


class Database:
    def __init__(self, path: str) -> None:
        self._path = path
        uri = f"{Path(path).absolute().as_uri()}?mode=ro"
        self._connection = sqlite3.connect(uri, uri=True, timeout=1)

    def __enter__(self) -> "Database":
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()

    def messages(self, session: str | None, after: Position) -> list[Message]:
        """Return a session's messages after a position, oldest first."""
        rows = self._connection.execute(
            "SELECT time_created, id, data FROM message"
            " WHERE session_id = ? AND (time_created, id) > (?, ?) ORDER BY time_created, id",
            (session, after.created_ms, after.message_id),
        )
        return [Message.parse(Position(created, message_id), data) for created, message_id, data in rows]

    def descendants(self, session: str) -> list[str]:
        """Return the sessions of a session's subagents, and of theirs."""
        return [found for (found,) in self._connection.execute(_DESCENDANTS, (session,))]

    def last_message(self, session: str | None) -> Message | None:
        row = self._connection.execute(
            "SELECT time_created, id, data FROM message"
            " WHERE session_id = ? ORDER BY time_created DESC, id DESC LIMIT 1",
            (session,),
        ).fetchone()
        if row is None:
            return None
        created, message_id, data = row
        return Message.parse(Position(created, message_id), data)

    def parts(self, message: Position) -> Parts:
        parts = Parts()
        query = "SELECT rowid, id FROM part WHERE message_id = ? ORDER BY id"
        with self._connection:
            self._connection.execute("BEGIN")  # So that no row goes before it is read.
            for row, part_id in self._connection.execute(query, (message.message_id,)):
                parts.add(self._part_data(row, part_id))
        return parts

    def _part_data(self, row: int, part_id: str) -> str:
        """Return a part's JSON. It is read in pieces, since a reply may be huge."""
        with self._connection.blobopen("part", "data", row, readonly=True) as blob:
            pieces = iter(lambda: blob.read(long_json.PIECE), b"")
            source = f"{self._path}, in the row {part_id} of the table `part`"
            return long_json.shortened(pieces, source).decode()

    def prompts_elsewhere(
        self, current: str | None, after: Position, sessions: Collection[str], folder: str | None
    ) -> list[StoredPrompt]:
        """Return the prompts after a position in `sessions`, or in any session of `folder`, oldest first.

        The `current` session is left out, and so are those of subagents.
        """
        values = {
            "folder": folder,
            "sessions": json.dumps(list(sessions)),
            "current": current,
            "created_ms": after.created_ms,
            "message_id": after.message_id,
        }
        rows = self._connection.execute(_PROMPTS_ELSEWHERE, values)
        return [StoredPrompt(session, Position(created, message_id)) for session, message_id, created in rows]
