import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from dispatcher.model.record_entries import Dropped, Ended, Prompt, Reply
from dispatcher.model.states import State
from dispatcher.runtimes.gemini.cursor import GeminiCursor
from dispatcher.runtimes.gemini.input import INPUT
from dispatcher.runtimes.gemini.record import RECORD
from dispatcher.runtimes.values import Agent, Doing
from dispatcher.store import codec
from dispatcher.system.screen import Screen

AGENT = Agent(0)
DONE = Ended(State.DONE)
LOCAL_DONE = Ended(State.DONE, local=True)


def read(cursor, awaited=None):
    encoded = INPUT.encode(awaited, None) if awaited else None
    return list(RECORD.read(AGENT, cursor, encoded))


def stored_and_loaded(cursor):
    return codec.decode(codec.encode(cursor), GeminiCursor)


def read_after_a_turn(store, record):
    """Read a plain turn, and then what one more record in its transcript means."""
    cursor = store.load("plain")
    read(cursor, "say hello")
    store.append(Path(cursor.transcript).name, [json.dumps({"timestamp": "2999-01-01T00:00:00Z", **record})])
    return read(cursor)


def test_a_plain_turn_is_read_once(store):
    cursor = store.load("plain")
    assert read(cursor, "say hello") == [Prompt("say hello"), Reply("hello"), DONE]
    assert read(stored_and_loaded(cursor)) == []


def test_what_was_typed_to_a_neighbour_is_not_read(store):
    assert read(store.load("plain"), "something else") == []


def test_a_reader_who_stops_at_the_prompt_goes_on_after_it(store):
    cursor = store.load("plain")
    next(RECORD.read(AGENT, cursor, INPUT.encode("say hello", None)))
    assert read(stored_and_loaded(cursor)) == [Reply("hello"), DONE]


def test_a_reader_who_stops_at_a_reply_still_finds_its_end(store):
    cursor = store.load("plain")
    entries = RECORD.read(AGENT, cursor, INPUT.encode("say hello", None))
    next(entry for entry in entries if isinstance(entry, Reply))
    assert DONE in read(stored_and_loaded(cursor))


def test_tool_calls_take_up_a_turn_that_had_seemed_to_end(store):
    entries = read(store.load("tools"), "look around")
    assert entries[:4] == [Prompt("look around"), Reply("looking"), DONE, Reply("looking")]
    assert entries[-3:] == [Reply(), Reply("seen"), DONE]


def test_an_interrupt_ends_the_turn_and_drops_its_prompt(store):
    entries = read(store.load("interrupt"), "take your time")
    assert entries[1:] == [Ended(State.INTERRUPTED, "stopped in the pane"), Dropped()]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [("error", "meet an error", "the stub refused"), ("cut-off", "say a lot", "Response truncated")],
)
def test_a_turn_that_fails_names_the_cause(store, name, text, cause):
    entries = read(store.load(name), text)
    end = next(entry for entry in entries if isinstance(entry, Ended))
    assert end.state is State.FAILED
    assert cause in end.detail


@pytest.mark.parametrize("name", ["clear", "compact"])
def test_a_local_command_has_a_receipt_and_an_end(store, name):
    assert read(store.load(name), f"/{name}") == [Prompt(f"/{name}", local=True), LOCAL_DONE]


def test_a_question_is_given_in_the_transcripts_words(store, screen):
    cursor = store.load("question")
    read(cursor, "ask me")
    dialog = RECORD.activity(AGENT, stored_and_loaded(cursor), lambda: screen("question")).dialog
    assert dialog.text == "Which **one**?"
    assert dialog.options == ["Red", "Green"]


@pytest.mark.parametrize("has_title", [True, False])
@pytest.mark.parametrize(
    ("name", "doing"), [("empty", Doing.IDLE), ("busy", Doing.BUSY), ("permission", Doing.WAITING)]
)
def test_what_it_is_doing_is_known_with_or_without_the_title(store, screen, name, doing, has_title):
    cursor = store.load("plain")
    read(cursor, "say hello")
    shown = screen(name)
    if not has_title:
        shown.title = ""
    assert RECORD.activity(AGENT, cursor, lambda: shown).doing is doing


def test_nothing_is_read_while_the_log_is_being_rewritten(store):
    cursor = store.load("plain")
    whole = store.log.read_text()
    store.log.write_text(whole[:20])
    assert read(cursor, "say hello") == []
    store.log.write_text(whole)
    assert read(cursor, "say hello")[0] == Prompt("say hello")


def test_a_record_of_an_unknown_kind_is_passed_over(store):
    assert read_after_a_turn(store, {"type": "novel", "content": 7}) == []


@pytest.mark.parametrize("content", [{"words": "hi"}, ["hi"], 7])
def test_a_reply_of_an_unknown_shape_is_not_misread(store, content):
    with pytest.raises(ValueError, match="neither text nor a list of parts"):
        read_after_a_turn(store, {"type": "gemini", "content": content})


def test_a_model_that_calls_the_question_tool_wrongly_is_still_working(store):
    call = {"name": "ask_user", "args": {"questions": "Which?"}}
    assert read_after_a_turn(store, {"type": "gemini", "toolCalls": [call]}) == [Reply()]


def test_it_is_not_ready_until_it_has_loaded_the_conversation_that_it_reopens(store):
    session = "058af66a-438d-4326-99be-cd5a66100000"
    stored = store.chats / "session-1-058af66a.jsonl"
    stand_in = store.chats / "session-2-058af66a.jsonl"
    stored.write_text(json.dumps({"sessionId": session, "startTime": "2026-01-01T00:00:00.000Z"}) + "\n")
    just_before = time.time() - 0.02  # A start is known to a tick of 10 ms.
    os.utime(stored, (just_before, just_before))
    argv = [sys.executable, "-c", "print(flush=True); open(0).read()", f"--resume={session}"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(argv, cwd=store.folder, env={"HOME": str(store.home.parent)}, **pipes) as process:
        process.stdout.readline()

        def doing():
            agent = Agent(process.pid)
            return RECORD.activity(agent, RECORD.mark(agent), lambda: Screen("", 0, 0, "◇  Ready")).doing

        header = {"sessionId": session, "startTime": "2026-01-02T00:00:00.000Z"}
        stand_in.write_text(json.dumps(header) + "\n")
        assert doing() is Doing.UNKNOWN
        os.utime(stored, (time.time(), time.time()))
        assert doing() is Doing.IDLE
