"""Codex's rollouts, as captured. The process of the test stands in for Codex, and holds the locks."""

import contextlib
import json
import os
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest
from rig.captures import load_screen

from dispatcher.model.dialogs import DialogKind
from dispatcher.model.record_entries import Ended, Prompt, Rejected, Reply
from dispatcher.model.states import State
from dispatcher.runtimes.codex.cursor import CodexCursor
from dispatcher.runtimes.codex.input import INPUT
from dispatcher.runtimes.codex.questions import Aside
from dispatcher.runtimes.codex.record import RECORD
from dispatcher.runtimes.values import Agent, Doing
from dispatcher.store import codec

CAPTURES = Path(__file__).with_name("captures")
DONE = Ended(State.DONE)


def captured(name):
    return [json.loads(line) for line in (CAPTURES / f"{name}.jsonl").read_text().splitlines()]


def up_to(records, words):
    """Return the records up to the first one that holds `words`, and that one."""
    number = next(number for number, record in enumerate(records) if words in json.dumps(record))
    return records[: number + 1]


class Pane:
    """A Codex's home, and a cursor from before its first prompt."""

    def __init__(self, home, locks):
        self.home = home
        self.locks = locks
        self.agent = Agent(os.getpid())
        self.header = captured("plain_turn")[0]
        self.cursor = CodexCursor(home=str(home), folder="/ROOT/trees/t-1", marked_at=0, in_process=True)
        self.rollout = self.open_thread(self.header)
        self.cursor.passed[self.header["payload"]["id"]] = 0

    def open_thread(self, header):
        thread = header["payload"]["id"]
        lock = self.home / "thread-writer-locks" / f"{thread}.lock"
        lock.parent.mkdir(exist_ok=True)
        self.locks.enter_context(lock.open("w"))
        day = datetime.fromisoformat(header["timestamp"]).strftime("%Y/%m/%d")
        rollout = self.home / "sessions" / day / f"rollout-{thread}.jsonl"
        rollout.parent.mkdir(parents=True, exist_ok=True)
        rollout.write_text(json.dumps(header) + "\n")
        return rollout

    def use_daemon(self):
        """Make the threads those of a shared daemon. The pane's own process has ended."""
        pid_file = self.home / "app-server-daemon/daemon.pid"
        pid_file.parent.mkdir()
        pid_file.write_text(json.dumps({"pid": os.getpid()}))
        self.agent = Agent(2**31 - 1)
        self.cursor.in_process = False

    def write(self, records):
        with self.rollout.open("a") as file:
            file.writelines(json.dumps(record) + "\n" for record in records)

    def read(self, awaited=None):
        """Read on, and store the cursor as a turn does."""
        encoded = INPUT.encode(awaited, None) if awaited else None
        entries = list(RECORD.read(self.agent, self.cursor, encoded))
        self.cursor = codec.decode(codec.encode(self.cursor), CodexCursor)
        return entries

    def activity(self, screen):
        return RECORD.activity(self.agent, self.cursor, lambda: load_screen(CAPTURES / f"{screen}.json"))


@pytest.fixture
def pane(tmp_path):
    with contextlib.ExitStack() as locks:
        yield Pane(tmp_path, locks)


TURNS = {
    "plain_turn": [Prompt("hello"), Reply("Hello to you."), DONE],
    "tool_calls": [Prompt("list the files"), Reply(), Reply("Listed."), DONE],
    "interrupt": [Prompt("a long job"), Ended(State.INTERRUPTED, "stopped in the pane")],
    "steered": [Prompt("begin"), Reply(), Reply("Both done."), DONE],
    "question": [Prompt("choose"), Reply(), Reply("ok"), DONE],
    "compact": [Prompt("/compact", local=True), Ended(State.DONE, local=True)],
}


@pytest.mark.parametrize("name", TURNS)
def test_a_turn_reads_as_its_entries(pane, name):
    pane.write(captured(name))
    assert pane.read() == TURNS[name]


@pytest.mark.parametrize("name", TURNS)
def test_a_turn_reads_the_same_line_by_line(pane, name):
    entries = []
    for record in captured(name):
        pane.write([record])
        entries += pane.read()
    assert entries == TURNS[name]


def test_an_api_error_fails_the_turn_with_its_message(pane):
    pane.write(captured("api_error"))
    _, ended = pane.read()
    assert ended.state is State.FAILED
    assert "the stub refused" in ended.detail


def test_a_turn_without_a_prompt_is_a_rejection(pane):
    records = captured("plain_turn")
    pane.write([*up_to(records, "task_started"), records[-1]])
    (rejected,) = pane.read()
    assert isinstance(rejected, Rejected)


def test_the_cursor_stands_just_past_a_prompt_while_it_is_yielded(pane):
    pane.write(captured("plain_turn"))
    assert next(RECORD.read(pane.agent, pane.cursor, None)) == Prompt("hello")
    assert pane.read() == [Reply("Hello to you."), DONE]


def test_a_skill_that_ran_is_no_fault(pane):
    pane.write(captured("skill"))
    assert pane.read("/flow:implement T-1")[0] == Prompt("$flow:implement T-1")


def test_a_skill_that_went_as_plain_text_is_a_fault(pane):
    pane.write(captured("missing_skill"))
    assert "check the spelling of /flow:missing" in pane.read("/flow:missing T-1")[0].fault


def test_a_prompt_is_held_back_while_its_skill_may_yet_be_recorded(pane):
    records = captured("skill")
    opening = up_to(records, "UserMessage")
    opening[-1]["timestamp"] = datetime.fromtimestamp(time.time() + 3600, UTC).isoformat()
    pane.write(opening)
    assert pane.read("/flow:implement T-1") == []
    pane.write(records[len(opening) :])
    assert pane.read("/flow:implement T-1")[0] == Prompt("$flow:implement T-1")


def test_clear_is_known_by_the_lock_of_a_new_thread(pane):
    assert pane.read("/clear") == []
    pane.open_thread(captured("after_clear")[0])
    assert pane.read("/clear") == [Prompt("/clear", local=True), Ended(State.DONE, local=True)]


def test_the_pane_is_followed_into_its_next_thread(pane):
    pane.write(captured("plain_turn"))
    pane.read()
    header, *turn = captured("after_clear")
    pane.rollout = pane.open_thread(header)
    pane.write(turn)
    assert pane.read() == [Prompt("anew"), Reply("Afresh."), DONE]
    assert pane.cursor.session == header["payload"]["id"]


@pytest.mark.parametrize(
    ("folder", "awaited", "is_ours"),
    [
        ("/ROOT/trees/t-1", "hello", True),
        ("/ROOT/trees/t-1", "other words", False),
        ("/ROOT/trees/t-2", "hello", False),
    ],
)
def test_a_turn_in_the_daemon_is_ours_by_its_words_and_its_folder(pane, folder, awaited, is_ours):
    pane.use_daemon()
    pane.cursor.folder = folder
    pane.write(captured("plain_turn"))
    assert bool(pane.read(awaited)) is is_ours


def test_a_line_of_an_unknown_kind_is_passed_over(pane):
    *turn, end = captured("plain_turn")
    pane.write([*turn, {"type": "novelty", "payload": {"type": "novel"}}, end])
    assert pane.read() == TURNS["plain_turn"]


def test_a_reply_in_a_strange_shape_is_not_misread(pane):
    records = up_to(captured("plain_turn"), "AgentMessage")
    records[-1]["payload"]["item"]["content"] = "a string"
    pane.write(records)
    with pytest.raises(AttributeError):
        pane.read()


def test_an_open_turn_without_a_tool_call_is_busy_at_no_look(pane):
    pane.write(up_to(captured("plain_turn"), "UserMessage"))
    pane.read()
    assert RECORD.activity(pane.agent, pane.cursor, pytest.fail).doing is Doing.BUSY


def test_activity_reads_ahead_and_leaves_the_cursor(pane):
    records = captured("plain_turn")
    opening = up_to(records, "UserMessage")
    pane.write(opening)
    pane.read()
    pane.write(records[len(opening) :])
    assert pane.activity("reply_like_a_dialog").doing is Doing.IDLE
    assert pane.read() == [Reply("Hello to you."), DONE]


def test_a_tool_call_waits_at_a_permission_dialog(pane):
    pane.write(up_to(captured("permission"), "call_id"))
    pane.read()
    activity = pane.activity("permission_dialog")
    assert activity.doing is Doing.WAITING
    assert activity.dialog.kind is DialogKind.PERMISSION


@pytest.mark.parametrize(("screen", "touched"), [("question_dialog", False), ("question_touched", True)])
def test_a_question_has_the_words_of_the_record(pane, screen, touched):
    pane.write(up_to(captured("question"), "call_id"))
    pane.read()
    dialog = pane.activity(screen).dialog
    assert dialog.kind is DialogKind.QUESTION
    assert dialog.text == "Which database?"
    assert dialog.options == ["Postgres", "SQLite"]
    assert dialog.touched is touched


@pytest.mark.parametrize("screen", ["aside_folded", "aside_open"])
def test_an_aside_is_a_question_whether_folded_or_open(pane, screen):
    pane.write(up_to(captured("aside"), "function_call_output"))
    pane.read()
    dialog = pane.activity(screen).dialog
    assert isinstance(dialog, Aside)
    assert dialog.options == ["http", "https"]
