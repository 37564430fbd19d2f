"""Cursors that version 1 stored in one real run, with their offsets moved to fit its trimmed rollout."""

import json
import os
import shutil
from itertools import islice
from pathlib import Path

import pytest

from dispatcher.model.record_entries import Ended, Prompt, Reply
from dispatcher.model.states import State
from dispatcher.runtimes.codex.cursor import Cause, CodexCursor, Question
from dispatcher.runtimes.codex.record import RECORD
from dispatcher.runtimes.values import Agent
from dispatcher.store import codec

STORED = Path(__file__).with_name("version1")
DONE = Ended(State.DONE)


@pytest.fixture
def stored(tmp_path):
    cursors = json.loads((STORED / "cursors.json").read_text().replace("/ROOT", str(tmp_path)))
    rollout = Path(cursors["done"]["path"])
    rollout.parent.mkdir(parents=True)
    shutil.copy(STORED / "rollout.jsonl", rollout)
    return cursors


def upgraded(old):
    return codec.convert(RECORD.upgrade_cursor(old), CodexCursor)


def next_entries(old, count):
    return list(islice(RECORD.read(Agent(os.getpid()), upgraded(old), None), count))


@pytest.mark.parametrize(
    ("name", "entries"),
    [
        ("working", [Reply("Built."), DONE]),
        ("done", [Prompt("choose")]),
        ("typed_follow_up", [Prompt("choose")]),
        ("question", [Reply("Chosen."), DONE]),
        ("aside", [Reply("Went on."), DONE]),
    ],
)
def test_reading_goes_on_where_version_1_stopped(stored, name, entries):
    assert next_entries(stored[name], len(entries)) == entries


def test_a_cursor_from_before_any_prompt_finds_the_brief(stored):
    (prompt,) = next_entries(stored["before_any_prompt"], 1)
    assert prompt.text.startswith("$flow:implement T-1")


@pytest.mark.parametrize("name", ["compacted", "cleared"])
def test_nothing_is_read_twice(stored, name):
    assert next_entries(stored[name], 1) == []


def test_open_questions_are_kept(stored):
    (asked,) = upgraded(stored["question"]).turn.open_calls.values()
    assert asked == [Question("Which database?", ["Postgres", "SQLite"])]
    assert upgraded(stored["aside"]).turn.asides == [Question("Which port?", ["http", "https"])]


def test_a_turn_that_nobody_typed_is_kept_as_such(stored):
    assert upgraded(stored["working"] | {"said": "itself"}).turn.cause is Cause.AGENT


def test_a_thread_that_was_only_handed_on_is_the_session(stored):
    old = stored["typed_follow_up"] | {"session": None}
    assert upgraded(old).session == old["identity"]
