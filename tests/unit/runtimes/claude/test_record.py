"""Reading Claude Code's captured transcripts."""

import time
from unittest.mock import ANY

import pytest

from dispatcher.model.dialogs import DialogKind
from dispatcher.model.record_entries import Ended, Prompt, Rejected, Reply
from dispatcher.model.states import State
from dispatcher.runtimes.claude.cursor import ClaudeCursor
from dispatcher.runtimes.claude.input import INPUT
from dispatcher.runtimes.values import Doing

PLAIN_TURN = [Prompt("hello", at=ANY), Reply("hello back"), Ended(State.DONE)]


def split_before_reply(records):
    first_reply = [record["type"] for record in records].index("assistant")
    return records[:first_reply], records[first_reply:]


def test_a_plain_turn_is_a_prompt_a_reply_and_an_end(files):
    assert files.play("plain_turn") == PLAIN_TURN


def test_nothing_is_read_twice(files):
    files.play("plain_turn")
    assert files.read() == []


def test_a_brief_is_read_as_it_was_typed(files):
    prompt, *rest = files.play("brief")
    assert prompt.text.startswith("/flow:implement T-1\nDispatch-Id: builder-t-1\n")
    assert prompt.fault == ""
    assert rest == [Reply("ok"), Ended(State.DONE)]


def test_tool_calls_are_work_and_their_results_are_no_prompts(files):
    _prompt, *rest = files.play("tool_calls")
    assert rest == [Reply("looking"), Reply(), Reply(), Reply("looked"), Ended(State.DONE)]


def test_an_interrupt_ends_the_turn(files):
    assert files.play("interrupt")[-1] == Ended(State.INTERRUPTED, ANY)


def test_an_api_error_fails_the_turn(files):
    _prompt, end, *_ = files.play("api_error")
    assert end.state is State.FAILED
    assert "no such model" in end.detail


@pytest.mark.parametrize("name", ["compact", "clear"])
def test_a_local_command_is_a_local_prompt_and_a_local_end(files, name):
    assert files.play(name) == [Prompt(f"/{name} ", local=True), Ended(State.DONE, ANY, local=True)]


def test_our_unknown_command_is_rejected(files):
    ours = INPUT.encode("/nope:next please", None)
    assert files.play("unknown_command", ours) == [Rejected(ANY, unknown_command=True)]


@pytest.mark.parametrize("text", ["/flow:implement T-1", "plain words"])
def test_a_persons_unknown_command_is_not_taken_for_ours(files, text):
    assert files.play("unknown_command", INPUT.encode(text, None)) == []


def test_a_subagent_is_background_work(files):
    assert files.play("subagent")[-1] == Ended(State.DONE, background=True)


def test_a_wake_up_outlasts_the_turn_that_set_it(files):
    due = files.play("wake_up")[-1].wake_at
    assert due > 0
    earlier = files.cursor
    files.cursor = ClaudeCursor(
        config_dir=earlier.config_dir,
        status_file=earlier.status_file,
        marked_at=0,
        session=earlier.session,
        transcript=earlier.transcript,
        offset=earlier.offset,
    )
    files.cursor.inherit(earlier)
    assert files.play("plain_turn")[-1].wake_at == due


def test_the_old_transcript_is_finished_before_the_new_one(files):
    before, after = split_before_reply(files.captured("plain_turn"))
    files.append(before)
    files.read()
    files.append(after)
    files.move_to("second")
    assert files.play("clear")[:3] == [Reply("hello back"), Ended(State.DONE), Prompt("/clear ", local=True)]
    assert files.cursor.session == "second"


def test_the_old_records_of_a_reopened_conversation_are_no_news(files):
    files.cursor.marked_at = 2**33
    assert files.play("plain_turn") == []


def test_a_record_of_an_unknown_kind_is_passed_over(files):
    files.append([{"type": "something-new", "message": 7}])
    assert files.play("plain_turn") == PLAIN_TURN


@pytest.mark.parametrize("content", ["all done", ""])
def test_a_reply_of_an_unknown_shape_stops_every_read(files, content):
    before, after = split_before_reply(files.captured("plain_turn"))
    files.append([*before, {**after[0], "message": {"content": content}}, *after])
    with pytest.raises(ValueError, match="assistant record"):
        files.read()
    with pytest.raises(ValueError, match="assistant record"):
        files.read()


def test_a_malformed_question_from_the_model_is_only_a_tool_call(files):
    call = {"type": "tool_use", "name": "AskUserQuestion", "input": {"questions": "Which?"}}
    files.append([{"type": "assistant", "timestamp": "2030-01-01T00:00:00Z", "message": {"content": [call]}}])
    assert files.read() == [Reply()]


def test_the_stop_hook_ends_a_turn_once_and_before_the_transcript(files):
    before, after = split_before_reply(files.captured("plain_turn"))
    files.append(before)
    files.read()
    files.run_stop_hook(at=100, last_assistant_message="hello back")
    files.set_status("idle", at=100.02)
    assert files.read() == [Reply("hello back"), Ended(State.DONE)]
    files.append(after)
    assert files.read() == []
    assert files.play("plain_turn")[:3] == PLAIN_TURN


@pytest.mark.parametrize(
    ("state", "at", "stop"),
    [
        ("busy", 100, {}),
        ("idle", 101, {}),
        ("idle", 100, {"prompt_id": "another"}),
        ("idle", 100, {"background_tasks": [{}]}),
        ("idle", 100, {"session_crons": [{}]}),
    ],
)
def test_a_stop_that_may_not_be_the_end_is_left_to_the_transcript(files, state, at, stop):
    before, _after = split_before_reply(files.captured("plain_turn"))
    files.append(before)
    files.read()
    files.run_stop_hook(at=100, **stop)
    files.set_status(state, at=at)
    assert files.read() == []


@pytest.mark.parametrize(
    ("state", "doing"),
    [("idle", Doing.IDLE), ("busy", Doing.BUSY), ("shell", Doing.BACKGROUND), ("new", Doing.UNKNOWN)],
)
def test_the_status_file_says_what_the_agent_is_doing(files, state, doing):
    files.set_status(state)
    assert files.activity(screen=None).doing is doing


def test_a_question_is_given_in_the_transcripts_words(files, screen):
    files.play("question")
    files.set_status("waiting", waitingFor="input needed")
    dialog = files.activity(screen("question")).dialog
    assert dialog.kind is DialogKind.QUESTION
    assert dialog.text == "Which colour?"
    assert dialog.options == ["Red", "Blue", "Green"]


def test_a_question_waits_for_the_transcript_and_then_is_read_off_the_screen(files, screen):
    files.set_status("waiting", at=time.time() + 3600, waitingFor="input needed")
    assert files.activity(screen("question")).doing is Doing.BUSY
    files.set_status("waiting", at=0, waitingFor="input needed")
    assert files.activity(screen("question")).dialog.text == "Which colour?"


def test_the_status_file_tells_a_permission_dialog(files, screen):
    files.set_status("waiting", waitingFor="permission prompt")
    assert files.activity(screen("permission")).dialog.kind is DialogKind.PERMISSION


def test_a_dialog_that_is_not_on_screen_is_not_ours_to_answer(files, screen):
    files.set_status("waiting", waitingFor="input needed")
    assert files.activity(screen("empty")).dialog.touched


def test_a_first_prompt_is_found_although_the_agent_has_exited_since_the_last_look(files):
    assert files.read() == []
    message = {"role": "user", "content": "Build it."}
    record = {"type": "user", "message": message, "origin": {"kind": "human"}, "promptSource": "typed"}
    files.append([record | {"timestamp": "2026-01-01T00:00:00.000Z"}])
    files.status_file.unlink()
    assert [entry.text for entry in files.read()] == ["Build it."]
    assert files.cursor.session == "first"
