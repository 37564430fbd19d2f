"""Cursors that version 1 stored during one real conversation, read on through that conversation's record."""

import json
from pathlib import Path

import pytest

from dispatcher.model.record_entries import Ended, Prompt, Reply
from dispatcher.model.states import State
from dispatcher.runtimes.gemini.cursor import GeminiCursor, Question
from dispatcher.runtimes.gemini.input import INPUT
from dispatcher.runtimes.gemini.record import RECORD
from dispatcher.runtimes.values import Agent
from dispatcher.store import codec

DONE = Ended(State.DONE)


@pytest.fixture
def run(store):
    text = Path(__file__).with_name("version1.json").read_text()
    run = json.loads(text)
    store.log.write_text(json.dumps(run["log"]))
    for name, lines in run["transcripts"].items():
        # Each trimmed line is padded to the size that it had, so that the cursors' offsets hold.
        padded = [json.dumps(line["record"], separators=(",", ":")).ljust(line["size"] - 1) for line in lines]
        store.append(name, padded)
    run["cursors"] = json.loads(text.replace("/ROOT", str(store.root)))["cursors"]
    return run


def upgraded(old):
    return codec.convert(RECORD.upgrade_cursor(old), GeminiCursor)


def read(old, awaited=None):
    encoded = INPUT.encode(awaited, None) if awaited else None
    return list(RECORD.read(Agent(0), upgraded(old), encoded))


def test_a_first_turn_that_was_only_typed_finds_its_receipt(run):
    brief = run["log"][0]["message"]
    assert read(run["cursors"]["typed"], brief)[0] == Prompt(brief)


def test_a_follow_up_that_was_only_typed_finds_its_receipt(run):
    assert read(run["cursors"]["typed-follow-up"], "ask me")[0] == Prompt("ask me")


@pytest.mark.parametrize(
    ("moment", "entries"),
    [
        ("working", [Reply("built"), DONE, Prompt("ask me")]),
        ("done", [Prompt("ask me")]),
        ("asking", [Reply(), Reply(), Reply("green it is"), DONE, Prompt("/clear", local=True)]),
    ],
)
def test_reading_goes_on_where_it_was_left(run, moment, entries):
    assert read(run["cursors"][moment])[: len(entries)] == entries


def test_a_cursor_at_the_end_has_no_news(run):
    assert read(run["cursors"]["cleared"]) == []


def test_an_open_question_is_remembered(run):
    assert upgraded(run["cursors"]["asking"]).turn.questions == [Question("Which **one**?", ["Red", "Green"])]


def test_the_conversation_to_resume_is_kept(run):
    assert upgraded(run["cursors"]["working"]).session == run["log"][0]["sessionId"]


def test_a_mark_that_was_never_read_from_finds_its_receipt(run):
    mark = run["cursors"]["typed"]
    for key in ("identity", "offset", "log_size"):
        del mark[key]
    brief = run["log"][0]["message"]
    assert read(mark, brief)[0] == Prompt(brief)
