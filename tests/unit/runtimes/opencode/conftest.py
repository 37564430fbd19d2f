"""Captures of the real opencode, as a screen and as a database. `scripts/capture opencode` takes them."""

import json
import os
import sqlite3
from pathlib import Path

import pytest

from dispatcher.runtimes.opencode.cursor import OpencodeCursor, Position
from dispatcher.runtimes.values import Agent
from dispatcher.system.processes import Process
from dispatcher.system.screen import Screen

HERE = Path(__file__).parent
TABLES = """
    CREATE TABLE session (id TEXT PRIMARY KEY, parent_id TEXT, directory TEXT);
    CREATE TABLE message (id TEXT PRIMARY KEY, session_id TEXT, time_created INTEGER, data TEXT);
    CREATE TABLE part (id INTEGER PRIMARY KEY, message_id TEXT, data TEXT);
"""


class Database:
    """The tables and columns of opencode's database that we read."""

    def __init__(self, path):
        self.path = str(path)
        self.connection = sqlite3.connect(path, isolation_level=None)
        self.connection.executescript(f"PRAGMA synchronous = OFF; {TABLES}")

    def add(self, *messages):
        """Store messages. One that is there already is rewritten, as opencode does when it grows."""
        execute = self.connection.execute
        for message in messages:
            session = message["session"]
            execute("REPLACE INTO session VALUES (:id, :parent_id, :directory)", session)
            row = (message["id"], session["id"], message["time_created"], json.dumps(message["data"]))
            execute("REPLACE INTO message VALUES (?, ?, ?, ?)", row)
            execute("DELETE FROM part WHERE message_id = ?", [message["id"]])
            for part in message["parts"]:
                execute("INSERT INTO part VALUES (NULL, ?, ?)", [message["id"], json.dumps(part)])

    def cursor(self, session=None):
        """Return a cursor that stands before every message."""
        process = Process(os.getpid(), started=0, uptime=0)
        return OpencodeCursor(self.path, "/ROOT/trees/t-1", process, Position(0), session=session)


@pytest.fixture
def database(tmp_path):
    database = Database(tmp_path / "opencode.db")
    yield database
    database.connection.close()


@pytest.fixture
def messages():
    def load(name, folder="captures"):
        lines = (HERE / folder / f"{name}.jsonl").read_text().splitlines()
        return [json.loads(line) for line in lines]

    return load


@pytest.fixture
def screen():
    def load(name):
        cursor, _, rows = (HERE / "captures" / f"{name}.screen").read_text().partition("\n")
        x, y = cursor.split()
        return Screen(rows, int(x), int(y))

    return load


@pytest.fixture
def by_hand():
    """An agent with no plugin. Its process is no opencode, so it is never the only one in its folder."""
    return Agent(os.getpid())


@pytest.fixture
def launched(tmp_path):
    """An agent whose plugin has not written anything yet."""
    pane_dir = tmp_path / "pane"
    pane_dir.mkdir()
    (pane_dir / "plugin.js").touch()
    return Agent(os.getpid(), pane_dir)


@pytest.fixture
def own_machine(tmp_path, monkeypatch):
    """An empty HOME, which is also the current folder, and none of the caller's opencode settings."""
    for name in list(os.environ):
        if name.upper().startswith(("OPENCODE", "XDG_", "NPM_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    return tmp_path
