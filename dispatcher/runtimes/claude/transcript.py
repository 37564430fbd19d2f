"""What each line of Claude Code's transcript means."""

import re

from dispatcher.model.record_entries import Ended, Entry, Prompt, Rejected, Reply
from dispatcher.model.states import State
from dispatcher.runtimes.claude import usage_limit
from dispatcher.runtimes.claude.cursor import ClaudeCursor, questions_in
from dispatcher.runtimes.claude.errors import api_error_of
from dispatcher.runtimes.common import time_of
from dispatcher.runtimes.terminal import LOCAL_COMMANDS
from dispatcher.system.json_files import JsonObject

# `ScheduleWakeup` sets one task at a time, and gives it no id.
_OWN_WAKE_UP = "ScheduleWakeup"
# When a recurring task is taken to be due.
_FOR_EVER = 1e12
# The step of a record's time.
_TICK_S = 0.001
_LOCAL_OUTPUT = r"(?s)<local-command-(?P<stream>stdout|stderr)>(?P<text>.*)</.*>"
_COLOUR = r"\x1b\[[0-9;]*m"
_COMMAND_MESSAGE = r"(?:<command-message>[^\n]*</command-message>\s*)?"
_COMMAND_CALL = (
    rf"(?s){_COMMAND_MESSAGE}<command-name>(?P<name>/\S+)</command-name>\s*"
    rf"{_COMMAND_MESSAGE}(?:<command-args>(?P<arguments>.*)</command-args>)?\s*"
)


def entry_of(record: JsonObject, cursor: ClaudeCursor) -> Entry | None:
    """Return what a record means, if anything, and note in `cursor` what must be remembered of it."""
    if record.get("type") == "continued-in":
        return _moved_to_background(cursor)
    cursor.last_written = max(cursor.last_written, record.get("timestamp", ""))
    cursor.first_session = record.get("session_id", cursor.first_session)
    attachment = record.get("attachment", {})
    if attachment.get("type") == "hook_stopped_continuation":
        return _stopped_by_hook(attachment, cursor)
    kind = record.get("type")
    if kind == "assistant":
        return _assistant_entry(record, cursor)
    if kind == "system":
        return _system_entry(record, cursor)
    if kind == "user":
        return _user_entry(record, cursor)
    return None


def _text_of(record: JsonObject) -> str:
    content = record.get("message", {}).get("content", record.get("content", ""))
    if isinstance(content, str):
        return content
    return "".join(block.get("text", "") for block in content if block.get("type") == "text")


def _origin_of(record: JsonObject) -> str | None:
    """Return who a record is from: "human" for the composer, and None for Claude Code itself."""
    origin: str | None = record.get("origin", {}).get("kind")
    return origin


def _end_turn(cursor: ClaudeCursor, state: State, detail: str) -> Ended:
    cursor.turn_is_open = False
    return Ended(state, detail)


def _moved_to_background(cursor: ClaudeCursor) -> Ended | None:
    """Return the end of a turn during which the Left arrow was pressed, since no other record tells of it."""
    # The job's transcript begins with a copy of this one, which is no news.
    if cursor.last_written:
        cursor.marked_at = time_of({"timestamp": cursor.last_written}) + _TICK_S
    if cursor.turn_is_open and cursor.has_last_word:
        return _end_turn(cursor, State.DONE, "")
    return None


def _stopped_by_hook(attachment: JsonObject, cursor: ClaudeCursor) -> Ended | None:
    if attachment.get("hookEvent") in ("Stop", "SubagentStop"):
        return None
    return _end_turn(cursor, State.FAILED, f"a hook stopped the turn: {attachment.get('message')}")


def _assistant_entry(record: JsonObject, cursor: ClaudeCursor) -> Entry | None:
    if record.get("isApiErrorMessage"):
        return _api_error(record, cursor)
    message = record["message"]
    if message.get("model") == "<synthetic>":
        return None
    if not isinstance(message["content"], list):
        raise ValueError("the `content` of an assistant record is not a list")
    usage_limit.forget(cursor)
    cursor.has_last_word = message.get("stop_reason") == "end_turn"
    if cursor.ended_early:
        return None
    for block in message["content"]:
        if block.get("name") == "AskUserQuestion" and block["input"].get("questions"):
            cursor.questions = questions_in(block["input"]["questions"])
            cursor.asked_at = time_of(record)
            break
    return Reply(_text_of(record))


def _api_error(record: JsonObject, cursor: ClaudeCursor) -> Entry | None:
    cursor.turn_is_open = False
    text = _text_of(record)
    if lifts := usage_limit.lifts_at(record):
        return usage_limit.take_error(record, text, lifts, cursor)
    return Ended(State.FAILED, text, api_error=api_error_of(record, text))


def _system_entry(record: JsonObject, cursor: ClaudeCursor) -> Entry | None:
    if record.get("subtype") == "turn_duration":
        return _normal_end(record, cursor)
    if end := _local_command_end(record):
        return end
    text = _text_of(record)
    if entry := usage_limit.take_notice(text, cursor):
        return entry
    if text.startswith("Unknown command: "):
        return Rejected(text, unknown_command=True)
    submit = record.get("promptSubmitEnding", {})
    ending = submit.get("ending")
    if not ending:
        return None
    how = ending.get("kind", "refused").replace("_", " ")
    detail = f"the prompt was {how}: {ending.get('reason', text)}"
    # One that is kept has had its receipt, and goes to the model with the next.
    if submit.get("promptKept"):
        return _end_turn(cursor, State.FAILED, detail)
    return Rejected(detail)


def _normal_end(record: JsonObject, cursor: ClaudeCursor) -> Ended | None:
    if cursor.ended_early:
        cursor.ended_early = False
        return None
    cursor.turn_is_open = False
    background = cursor.started_background_work or bool(record.get("pendingBackgroundAgentCount"))
    return Ended(State.DONE, background=background, wake_at=max(cursor.wake_ups.values(), default=0))


def _local_command_end(record: JsonObject) -> Ended | None:
    """Return the end of a command such as `/compact`, if the record is that command's output."""
    output = re.fullmatch(_LOCAL_OUTPUT, _text_of(record))
    if not output or _origin_of(record):
        return None
    state = State.DONE if output["stream"] == "stdout" else State.FAILED
    return Ended(state, re.sub(_COLOUR, "", output["text"]), local=True)


def _user_entry(record: JsonObject, cursor: ClaudeCursor) -> Entry | None:
    if end := _local_command_end(record):
        return end
    if record.get("turnOrigin") == "scheduled":
        _note_fired(record.get("scheduledTaskId", ""), cursor)
        return Reply()
    if _origin_of(record) == "auto-continuation":
        usage_limit.forget(cursor)
        return Reply()
    result = record.get("toolUseResult")
    if isinstance(result, dict):
        _note_tool_result(result, cursor)
        return None
    text = _text_of(record)
    if record.get("isMeta") or record.get("isCompactSummary") or not text:
        return None
    origin = _origin_of(record)
    if origin == "human":
        return _begin_turn(record, cursor)
    if origin is not None:  # Such as a background task that has ended.
        cursor.started_background_work = True
        return Reply()
    return _entry_with_no_origin(record, cursor)


def _entry_with_no_origin(record: JsonObject, cursor: ClaudeCursor) -> Entry | None:
    """Return what a user record means that Claude Code wrote itself."""
    text = _text_of(record)
    if text.startswith("[Request interrupted by user"):
        return _end_turn(cursor, State.INTERRUPTED, "the turn was stopped; `say` starts the next")
    # The output of a person's `!` command goes to the model as a turn.
    if text.startswith("<bash-stdout>") and record.get("turnOrigin") == "human":
        return _begin_turn(record, cursor)
    call = _command_call(record)
    if call and call["name"] in LOCAL_COMMANDS:
        return Prompt(_as_typed(call), local=True)
    return None


def _begin_turn(record: JsonObject, cursor: ClaudeCursor) -> Prompt:
    usage_limit.forget(cursor)
    cursor.prompt_id = record.get("promptId")
    cursor.turn_is_open = True
    cursor.has_last_word = False
    cursor.ended_early = False
    cursor.started_background_work = False
    if call := _command_call(record):
        return Prompt(_as_typed(call), at=time_of(record))
    text = _text_of(record)
    fault = "its command did not run" if text.startswith("/") else ""
    return Prompt(text, fault, at=time_of(record))


def _command_call(record: JsonObject) -> re.Match[str] | None:
    """Return the `name` and `arguments` of the slash command that a record says was run."""
    if record.get("promptSource") == "typed":
        return None  # Any tags in it are the user's own text.
    return re.fullmatch(_COMMAND_CALL, _text_of(record))


def _as_typed(call: re.Match[str]) -> str:
    return f"{call['name']} {call['arguments'] or ''}"


def _note_tool_result(result: JsonObject, cursor: ClaudeCursor) -> None:
    """Note the work that a tool has scheduled, cancelled, or left running."""
    if "scheduledFor" in result:  # ScheduleWakeup
        _schedule(cursor, _OWN_WAKE_UP, result["scheduledFor"])
    elif "nextFireAt" in result and "id" in result:  # CronCreate
        if result.get("recurring"):
            cursor.wake_ups[str(result["id"])] = _FOR_EVER
        else:
            _schedule(cursor, str(result["id"]), result["nextFireAt"])
    elif result.keys() == {"id"}:  # CronDelete
        cursor.wake_ups.pop(str(result["id"]), None)
    elif result.get("backgroundTaskId") or result.get("isAsync"):
        cursor.started_background_work = True


def _schedule(cursor: ClaudeCursor, task: str, due_ms: float | None) -> None:
    """Note when a task is due. With no time, it is cancelled."""
    if due_ms:
        cursor.wake_ups[task] = due_ms / 1000
    else:
        cursor.wake_ups.pop(task, None)


def _note_fired(task: str, cursor: ClaudeCursor) -> None:
    """Forget a scheduled task that has fired, unless it recurs."""
    if task not in cursor.wake_ups:
        task = _OWN_WAKE_UP
    if cursor.wake_ups.get(task) != _FOR_EVER:
        cursor.wake_ups.pop(task, None)
