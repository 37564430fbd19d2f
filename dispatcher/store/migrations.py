"""The ledger's schema, as numbered steps. A new ledger takes them all, and an older one those that it lacks.

To change the schema, append a step. Never edit one that was released: users' ledgers have taken it.
"""

import os
import sqlite3
from collections.abc import Callable
from pathlib import Path

from dispatcher.model.errors import BadInput
from dispatcher.store.locks import locked
from dispatcher.system.git import Repo


def _create_turns(ledger: sqlite3.Connection) -> None:
    ledger.execute(
        """CREATE TABLE turns (
            token TEXT NOT NULL, number INTEGER NOT NULL, dispatch_id TEXT NOT NULL, gated INTEGER NOT NULL,
            stage INTEGER NOT NULL, typed_at REAL NOT NULL, state TEXT NOT NULL, detail TEXT NOT NULL,
            announced TEXT NOT NULL, changed_at REAL NOT NULL, reported_at REAL NOT NULL, watcher_pid INTEGER,
            progress TEXT NOT NULL, PRIMARY KEY (token, number)
        )"""
    )
    # Apart from `turns`, whose rows are rewritten and read many times a turn.
    ledger.execute(
        """CREATE TABLE intents (
            token TEXT NOT NULL, number INTEGER NOT NULL, text TEXT NOT NULL, baseline TEXT NOT NULL,
            PRIMARY KEY (token, number)
        )"""
    )
    ledger.execute("CREATE TABLE outputs (path TEXT PRIMARY KEY, token TEXT NOT NULL, digest TEXT NOT NULL)")
    ledger.execute("CREATE TABLE notices (id INTEGER PRIMARY KEY AUTOINCREMENT, body TEXT NOT NULL)")
    # A serial number, which tells this ledger from one that replaced it.
    ledger.execute(f"PRAGMA application_id = {1 + int.from_bytes(os.urandom(3))}")


def _add_snapshots(ledger: sqlite3.Connection) -> None:
    ledger.execute(
        """CREATE TABLE snapshots (
            token TEXT NOT NULL, number INTEGER NOT NULL, moment TEXT NOT NULL, body TEXT NOT NULL,
            PRIMARY KEY (token, number, moment)
        )"""
    )


def _add_events(ledger: sqlite3.Connection) -> None:
    ledger.execute("ALTER TABLE turns ADD COLUMN cursor TEXT")
    ledger.execute("ALTER TABLE turns ADD COLUMN revision INTEGER NOT NULL DEFAULT 0")
    ledger.execute(
        """CREATE TABLE events (
            id INTEGER PRIMARY KEY AUTOINCREMENT, token TEXT NOT NULL, turn INTEGER NOT NULL,
            kind TEXT NOT NULL, at REAL NOT NULL, body TEXT NOT NULL
        )"""
    )
    ledger.execute("CREATE INDEX events_of_a_dispatch ON events (token, id)")
    ledger.execute(
        """CREATE TABLE positions (
            token TEXT NOT NULL, reader TEXT NOT NULL, event_id INTEGER NOT NULL, PRIMARY KEY (token, reader)
        )"""
    )
    ledger.execute(
        """CREATE TABLE closed (
            token TEXT PRIMARY KEY, dispatch_id TEXT NOT NULL, closed_at REAL NOT NULL, marker TEXT NOT NULL
        )"""
    )
    ledger.execute("CREATE INDEX closed_by_id ON closed (dispatch_id)")


def _add_checks_and_landings(ledger: sqlite3.Connection) -> None:
    ledger.execute("ALTER TABLE turns ADD COLUMN retries_used INTEGER NOT NULL DEFAULT 0")
    ledger.execute("CREATE TABLE passes (place TEXT NOT NULL, key TEXT NOT NULL, PRIMARY KEY (place, key))")
    ledger.execute("CREATE TABLE landings (token TEXT PRIMARY KEY, body TEXT NOT NULL)")


def _add_remedies(ledger: sqlite3.Connection) -> None:
    ledger.execute("ALTER TABLE turns ADD COLUMN remedies TEXT NOT NULL DEFAULT '[]'")


# A ledger's version is the number of these that it has taken.
STEPS: tuple[Callable[[sqlite3.Connection], None], ...] = (
    _create_turns,
    _add_snapshots,
    _add_events,
    _add_checks_and_landings,
    _add_remedies,
)


def _version(ledger: sqlite3.Connection) -> int:
    return int(ledger.execute("PRAGMA user_version").fetchone()[0])


def bring_up_to_date(repo: Repo, ledger: sqlite3.Connection, path: Path) -> None:
    """Take the missing steps: all of them or none, and once, however many commands start together."""
    if _version(ledger) < len(STEPS):
        # SQLite does not wait for its own lock while it changes the journal mode.
        with locked(repo, "ledger"):
            ledger.execute("PRAGMA journal_mode = WAL")
            _take_missing_steps(ledger)
    if _version(ledger) > len(STEPS):
        raise BadInput(f"{path} was written by a newer dispatch-ticket; upgrade this one")


def _take_missing_steps(ledger: sqlite3.Connection) -> None:
    ledger.execute("BEGIN IMMEDIATE")
    with ledger:  # Commits, or after an error rolls back.
        taken = _version(ledger)
        for number, step in enumerate(STEPS[taken:], taken + 1):
            step(ledger)
            ledger.execute(f"PRAGMA user_version = {number}")
