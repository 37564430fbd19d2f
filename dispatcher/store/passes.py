"""The ledger's memory of checks that passed. A failure is never remembered."""

from typing import NamedTuple

from dispatcher.store import codec
from dispatcher.store.database import Database


class Pass(NamedTuple):
    place: str  # Whose worktree it ran in: what git does not hold there may have helped it.
    tree: str
    untracked: dict[str, str | None]  # The fingerprint of each file of the work that the tree lacks.
    command: str
    arguments: tuple[str, ...]

    @property
    def key(self) -> str:
        return codec.encode([self.tree, self.untracked, self.command, self.arguments])


class Passes:
    def __init__(self, database: Database) -> None:
        self._database = database

    def has(self, passed: Pass) -> bool:
        return bool(
            self._database.read("SELECT 1 FROM passes WHERE place = ? AND key = ?", passed.place, passed.key)
        )

    def add(self, passed: Pass) -> None:
        self._database.run("INSERT OR IGNORE INTO passes VALUES (?, ?)", passed.place, passed.key)

    def remove(self, passed: Pass) -> None:
        self._database.run("DELETE FROM passes WHERE place = ? AND key = ?", passed.place, passed.key)

    def forget_place(self, place: str) -> None:
        self._database.run("DELETE FROM passes WHERE place = ?", place)
