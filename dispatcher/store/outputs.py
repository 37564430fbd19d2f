"""The ledger's record of the outputs that were delivered."""

from dataclasses import dataclass

from dispatcher.store.database import Database, storable


@dataclass
class Delivered:
    token: str  # That of the dispatch which wrote it.
    digest: str


class Outputs:
    def __init__(self, database: Database) -> None:
        self._database = database

    def note(self, path: str, delivered: Delivered) -> None:
        statement = "INSERT OR REPLACE INTO outputs VALUES (?, ?, ?)"
        self._database.run(statement, storable(path), delivered.token, delivered.digest)

    def tokens(self) -> set[str]:
        """Return the dispatches whose outputs no later one has replaced."""
        return {row["token"] for row in self._database.read("SELECT token FROM outputs")}

    def at(self, path: str) -> Delivered | None:
        """Return the last output that was delivered to this path."""
        rows = self._database.read("SELECT token, digest FROM outputs WHERE path = ?", storable(path))
        return Delivered(rows[0]["token"], rows[0]["digest"]) if rows else None
