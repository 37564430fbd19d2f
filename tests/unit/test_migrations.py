import contextlib
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from dispatcher.model.errors import BadInput
from dispatcher.store import migrations
from dispatcher.store.ledger import Ledger
from dispatcher.system.git import Repo

RELEASED_STEPS = migrations.STEPS


@pytest.fixture
def repo(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    repo = Repo.discover(tmp_path)
    open_ledger(repo)
    return repo


def open_ledger(repo):
    with contextlib.closing(Ledger(repo)) as ledger:
        ledger.serial()


def ask(repo, question):
    with contextlib.closing(sqlite3.connect(Ledger(repo).path)) as connection:
        return connection.execute(question).fetchall()


def add_table(ledger):
    ledger.execute("CREATE TABLE later (word TEXT)")
    ledger.execute("INSERT INTO later VALUES ('once')")


def fail(ledger):
    ledger.execute("INSERT INTO no_such_table VALUES (1)")


def test_commands_that_start_together_take_a_step_once(repo, monkeypatch):
    monkeypatch.setattr(migrations, "STEPS", (*RELEASED_STEPS, add_table))
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(open_ledger, [repo] * 8))
    assert ask(repo, "SELECT word FROM later") == [("once",)]


def test_a_step_that_fails_leaves_the_ledger_as_it_was(repo, monkeypatch):
    monkeypatch.setattr(migrations, "STEPS", (*RELEASED_STEPS, add_table, fail))
    with pytest.raises(BadInput):
        open_ledger(repo)
    assert ask(repo, "PRAGMA user_version") == [(len(RELEASED_STEPS),)]
    assert ask(repo, "SELECT name FROM sqlite_master WHERE name = 'later'") == []


def test_a_ledger_of_a_newer_release_is_refused(repo, monkeypatch):
    monkeypatch.setattr(migrations, "STEPS", RELEASED_STEPS[:-1])
    with pytest.raises(BadInput, match="newer"):
        open_ledger(repo)
