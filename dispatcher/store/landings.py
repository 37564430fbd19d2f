"""The ledger's record of landings. One is written before the target moves, so that a repeat can finish it."""

from dataclasses import dataclass

from dispatcher.store import codec
from dispatcher.store.database import Database


@dataclass
class Landing:
    tip: str  # That of the dispatch's branch.
    target: str
    commit: str  # Its last commit on the target. It has landed if the target holds this.
    tree: str | None = None  # The tree that passed the checks, or None if none ran.
    is_unchecked: bool = False  # It was landed with `--unchecked`.
    is_logged: bool = False
    has_deleted_branch: bool = False  # From then on, a branch of that name is someone else's.


class Landings:
    def __init__(self, database: Database) -> None:
        self._database = database

    def put(self, token: str, landing: Landing) -> None:
        self._database.run("INSERT OR REPLACE INTO landings VALUES (?, ?)", token, codec.encode(landing))

    def get(self, token: str) -> Landing | None:
        rows = self._database.read("SELECT body FROM landings WHERE token = ?", token)
        return codec.decode(rows[0]["body"], Landing) if rows else None
