import copy
import json
import sqlite3
from pathlib import Path

import pytest

from dispatcher.model.record_entries import Ended, Prompt, Reply
from dispatcher.model.states import State
from dispatcher.runtimes.opencode.cursor import OpencodeCursor
from dispatcher.runtimes.opencode.input import INPUT
from dispatcher.runtimes.opencode.receipts import as_ours
from dispatcher.runtimes.opencode.record import RECORD
from dispatcher.runtimes.values import Doing
from dispatcher.store import codec

DONE = Ended(State.DONE)
PLAIN_TURN = [Prompt("Say hello."), Reply(), Reply("Hello there."), DONE]
CUT_OFF = Ended(State.FAILED, "the model's reply was cut off (length); `say` continues it")
DECLINED = Ended(State.INTERRUPTED, "its request was declined in the pane")
STOPPED = Ended(State.INTERRUPTED, "stopped in the pane")


def read(agent, cursor, awaited=None):
    ours = INPUT.encode(awaited, None) if awaited else None
    return list(RECORD.read(agent, cursor, ours))


def session_of(turn):
    return turn[0]["session"]["id"]


def store(database, turn):
    """Store a turn, and return a cursor at the start of its session."""
    database.add(*turn)
    return database.cursor(session_of(turn))


def unfinished(step):
    step = copy.deepcopy(step)
    del step["data"]["time"]["completed"]
    del step["data"]["finish"]
    return step


@pytest.mark.parametrize(
    ("name", "entries"),
    [
        ("plain", PLAIN_TURN),
        ("tools", [Prompt("Run a tool."), Reply(), Reply(), Reply("It ran."), DONE]),
        ("question", [Prompt("Ask me."), Reply(), Reply(), Reply("Thanks."), DONE]),
        ("interrupt", [Prompt("Take your time."), Reply(), Reply(), STOPPED]),
        ("declined", [Prompt("Ask first."), Reply(), Reply(), DECLINED]),
        ("api-error", [Prompt("Fail now."), Reply(), Reply(), Ended(State.FAILED, "the stub refused")]),
        ("cut-off", [Prompt("Talk for long."), Reply(), Reply("It was"), CUT_OFF]),
        ("compact", [Prompt("/compact", local=True), Ended(State.DONE, local=True)]),
    ],
)
def test_a_turn_is_read_to_its_end(database, messages, by_hand, name, entries):
    assert read(by_hand, store(database, messages(name))) == entries


def test_a_stored_cursor_goes_on_just_past_the_prompt_that_it_yielded(database, messages, by_hand):
    cursor = store(database, messages("plain"))
    next(RECORD.read(by_hand, cursor, None))
    stored = codec.decode(codec.encode(cursor), OpencodeCursor)
    assert read(by_hand, stored) == [Reply("Hello there."), DONE]


def test_a_step_is_read_only_once_it_is_complete(database, messages, by_hand):
    prompt, step = messages("plain")
    cursor = store(database, [prompt, unfinished(step)])
    assert read(by_hand, cursor) == PLAIN_TURN[:2]
    database.add(step)
    assert read(by_hand, cursor) == PLAIN_TURN[2:]


def test_a_prompt_is_read_only_once_its_text_is_stored(database, messages, by_hand):
    prompt, _ = messages("plain")
    cursor = store(database, [prompt | {"parts": []}])
    assert read(by_hand, cursor) == []
    database.add(prompt)
    assert read(by_hand, cursor) == PLAIN_TURN[:2]


def test_a_step_that_was_never_finished_does_not_hide_the_next_turn(database, messages, by_hand):
    prompt, step = messages("plain")
    cursor = store(database, [prompt, unfinished(step), *messages("cut-off")])
    assert read(by_hand, cursor)[-1] == CUT_OFF


def test_an_automatic_compaction_neither_begins_nor_ends_a_turn(database, messages, by_hand):
    compaction, summary = messages("compact")
    compaction["parts"][0]["auto"] = True
    cursor = store(database, [messages("plain")[0], compaction, summary])
    assert read(by_hand, cursor) == [Prompt("Say hello."), Reply(), Reply()]


def test_an_expanded_command_is_the_receipt_of_the_command(database, messages, by_hand):
    database.add(*messages("command"))
    assert read(by_hand, database.cursor(), "/my:whole the words")[0] == Prompt("/my:whole the words")


@pytest.mark.parametrize(
    ("recorded", "fault"),
    [("/my:flat 'two'  words", "went to the model as plain text"), ("Do two words", "put $ARGUMENTS in it")],
)
def test_a_command_that_did_not_carry_its_text_has_a_fault(recorded, fault):
    assert fault in as_ours(recorded, INPUT.encode("/my:flat 'two'  words", None)).fault


def test_a_session_with_other_text_is_not_taken_for_ours(database, messages, by_hand):
    database.add(*messages("plain"))
    assert read(by_hand, database.cursor(), "Other words.") == []


def test_our_text_in_what_may_be_a_neighbours_session_is_no_receipt(database, messages, by_hand):
    turn = messages("plain")
    database.add(*turn)
    cursor = database.cursor("ses_ours")
    assert read(by_hand, cursor, "Say hello.") == []
    assert cursor.doubted_at == turn[0]["time_created"] / 1000


def test_a_launched_agent_has_only_the_sessions_that_its_plugin_names(database, messages, launched):
    turn = messages("plain")
    database.add(*turn)
    cursor = database.cursor()
    assert read(launched, cursor, "Say hello.") == []
    (launched.pane_dir / "sessions.jsonl").write_text(json.dumps({"id": session_of(turn)}) + "\n")
    assert read(launched, cursor, "Say hello.") == PLAIN_TURN


def test_the_next_turn_reads_the_same_session(database, messages, by_hand):
    earlier = store(database, messages("plain"))
    read(by_hand, earlier)
    cursor = database.cursor()
    cursor.inherit(earlier)
    assert read(by_hand, cursor) == PLAIN_TURN


def test_after_clear_the_next_turn_finds_the_new_session(database, messages, by_hand):
    clearing = store(database, messages("plain"))
    read(by_hand, clearing, "/clear")
    database.add(*messages("after-clear"))
    cursor = database.cursor()
    cursor.inherit(clearing)
    assert read(by_hand, cursor, "Begin anew.") == [Prompt("Begin anew."), Reply(), Reply("Begun."), DONE]


def test_unknown_kinds_of_part_and_of_message_are_passed_over(database, messages, by_hand):
    prompt, step = messages("plain")
    step["parts"].append({"type": "hologram", "text": ["new"]})
    note = prompt | {"id": "msg_note", "data": {"role": "narrator"}}
    assert read(by_hand, store(database, [prompt, note, step])) == PLAIN_TURN


def test_a_step_of_another_shape_raises(database, messages, by_hand):
    prompt, step = messages("plain")
    step["data"]["finish"] = {"reason": "stop"}
    with pytest.raises(ValueError, match="finish"):
        read(by_hand, store(database, [prompt, step]))


def test_a_database_of_another_shape_raises(database, by_hand):
    database.connection.execute("ALTER TABLE message DROP COLUMN data")
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        read(by_hand, database.cursor())


def test_a_database_that_is_not_there_yet_has_no_entries(database, by_hand):
    cursor = database.cursor()
    cursor.database += ".missing"
    assert read(by_hand, cursor) == []


@pytest.mark.parametrize(
    ("name", "doing"),
    [
        ("after-turn", Doing.IDLE),
        ("working", Doing.BUSY),
        ("one-escape", Doing.BUSY),
        ("permission", Doing.WAITING),
        ("question", Doing.WAITING),
    ],
)
def test_the_screen_tells_what_it_is_doing(database, messages, screen, by_hand, name, doing):
    cursor = store(database, messages("plain"))
    assert RECORD.activity(by_hand, cursor, lambda: screen(name)).doing is doing


@pytest.mark.parametrize(("started_later_s", "doing"), [(-1, Doing.BUSY), (1, Doing.IDLE)])
def test_an_unfinished_step_keeps_only_its_own_process_busy(
    database, messages, screen, by_hand, started_later_s, doing
):
    prompt, step = messages("plain")
    cursor = store(database, [prompt, unfinished(step)])
    cursor.process.started = step["time_created"] / 1000 + started_later_s
    assert RECORD.activity(by_hand, cursor, lambda: screen("after-turn")).doing is doing


def test_a_launched_agent_is_not_idle_before_its_commands_are_loaded(database, screen, launched):
    assert RECORD.activity(launched, database.cursor(), lambda: screen("empty")).doing is Doing.UNKNOWN


def old_cursor(name):
    """Return a cursor that version 1 stored in a real run, whose record is version1/record.jsonl."""
    cursors = json.loads((Path(__file__).parent / "version1/cursors.json").read_text())
    return cursors[name]


def upgraded(old):
    return codec.convert(RECORD.upgrade_cursor(old), OpencodeCursor)


# opencode keeps the space that ends our paste.
SECOND_TURN = [Prompt("Go on. "), Reply(), Reply("ok"), DONE]


@pytest.mark.parametrize(
    ("name", "entries"),
    [
        ("mid-turn", [Reply("Finished."), DONE, *SECOND_TURN]),
        ("ended", SECOND_TURN),
        ("before-receipt", SECOND_TURN),
        ("cleared", []),
    ],
)
def test_a_cursor_of_version_1_reads_on_from_where_it_stood(database, messages, by_hand, name, entries):
    database.add(*messages("record", folder="version1"))
    cursor = upgraded(old_cursor(name) | {"database": database.path})
    assert read(by_hand, cursor) == entries


def test_a_cursor_of_version_1_keeps_what_it_knew_of_its_turn():
    cursor = upgraded(old_cursor("mid-turn") | {"replay": True, "doubted": 12.5})
    assert cursor.turn_is_open
    assert cursor.prompt_will_repeat
    assert cursor.doubted_at == 12.5


def test_a_cursor_of_version_1_may_have_had_no_process_and_no_read():
    old = old_cursor("cleared") | {"process": None}
    del old["identity"]
    assert upgraded(old).process is None
