"""Cursors that version 1 stored in real runs, each with what its transcript gained afterwards."""

import json
from pathlib import Path

from dispatcher.model.record_entries import Ended, Reply
from dispatcher.model.states import State
from dispatcher.runtimes.claude.cursor import ClaudeCursor, Option, Question
from dispatcher.runtimes.claude.record import RECORD
from dispatcher.runtimes.values import Agent
from dispatcher.store import codec

STORED = Path(__file__).with_name("version1")


def upgraded(name, folder, **changes):
    text = (STORED / f"{name}.json").read_text().replace("/ROOT", str(folder))
    return codec.convert(RECORD.upgrade_cursor(json.loads(text) | changes), ClaudeCursor)


def read_on(name, cursor):
    """Return the entries after the cursor. Reading anything before it would raise."""
    before = b'{"type": "assistant", "timestamp": "9999"}'.ljust(cursor.offset - 1) + b"\n"
    transcript = Path(cursor.transcript)
    transcript.parent.mkdir(parents=True)
    transcript.write_bytes(before + (STORED / f"{name}.jsonl").read_bytes())
    return list(RECORD.read(Agent(1), cursor, None))


def test_a_cursor_from_before_the_transcript_still_watches_the_status(tmp_path):
    cursor = upgraded("before_a_transcript", tmp_path)
    [signal] = RECORD.signals(Agent(1), cursor)
    assert signal.parent == tmp_path / "home/.claude/sessions"


def test_a_turn_under_way_is_read_to_its_end(tmp_path):
    cursor = upgraded("in_a_turn", tmp_path)
    assert cursor.turn_is_open
    assert read_on("in_a_turn", cursor) == [Reply("finished"), Ended(State.DONE)]


def test_a_turn_that_the_stop_hook_ended_does_not_end_again(tmp_path):
    cursor = upgraded("in_a_turn", tmp_path, open=False, told=True)
    assert read_on("in_a_turn", cursor) == []


def test_an_open_question_is_kept(tmp_path):
    cursor = upgraded("at_a_question", tmp_path)
    assert cursor.questions == [Question("Which colour?", [Option("Red"), Option("Blue")])]
    assert read_on("at_a_question", cursor) == [Reply("noted"), Ended(State.DONE)]


def test_background_work_and_a_wake_up_are_kept(tmp_path):
    end = read_on("with_work_behind", upgraded("with_work_behind", tmp_path))[-1]
    assert end == Ended(State.DONE, background=True, wake_at=1798913400)


def test_a_cancelled_task_is_forgotten(tmp_path):
    assert upgraded("in_a_turn", tmp_path, identity={"ScheduleWakeup": 0}).wake_ups == {}
