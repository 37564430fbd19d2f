"""What each record of Gemini CLI's transcript means."""

import re

from dispatcher.model.record_entries import Dropped, Ended, Entry, Prompt, Rejected, Reply
from dispatcher.model.states import State
from dispatcher.runtimes.common import time_of
from dispatcher.runtimes.gemini import files, messages, slash_commands
from dispatcher.runtimes.gemini.cursor import GeminiCursor, TurnSoFar
from dispatcher.runtimes.gemini.errors import api_error_of
from dispatcher.runtimes.gemini.input import is_same_text
from dispatcher.runtimes.terminal import arguments_of, command_of
from dispatcher.runtimes.values import Encoded
from dispatcher.system.json_files import JsonObject

# The notice that a reply was cut off or refused, for any finish reason but STOP.
_CUT_OFF = r"⚠\ufe0f?\s+(Response (?:truncated|stopped) .*)"
# That notice comes just before its reply. An empty reply is not recorded, and is asked for again this late.
_RETRY_S = 1
_CANCELLED = ("Request cancelled.", "User cancelled the request.")
# How the notices begin after which a turn goes no further.
_HALTED = (
    "[API Error",
    "Agent execution stopped",
    "The session has reached",
    "Sending this",
    "A potential loop",
)
_UNKNOWN_COMMAND = "Unknown command"
_REFUSED = (*_HALTED, "Agent execution blocked", _UNKNOWN_COMMAND)
_LONGEST_REFUSAL = 500
_FLATTENS = (
    "flattens its arguments to one line, as skills and {{args}} do; make it a file in .gemini/commands/ "
    "whose prompt has no {{args}}, and " + slash_commands.RELOAD
)


def take(record: JsonObject, cursor: GeminiCursor, awaited: Encoded | None) -> list[Entry]:
    """Return what a record means, and note in the cursor what has to be remembered of it."""
    turn = cursor.turn
    if _removes_prompt(record, turn):
        turn.awaits_reply = False
        return [Dropped()]
    if _is_old(record, cursor):
        return []
    kind = record.get("type")
    if kind == "user":
        return _take_user_message(record, cursor, awaited)
    if kind == "gemini" and turn.prompt_id:
        return _take_reply(record, turn)
    if kind in ("info", "warning", "error"):
        return _take_notice(record, turn)
    return []


def _removes_prompt(record: JsonObject, turn: TurnSoFar) -> bool:
    """Whether a record takes the whole turn out of the conversation.

    That happens after an interrupt, or an error at the turn's first request.
    """
    if not turn.prompt_id:
        return False
    if record.get("$rewindTo") == turn.prompt_id:
        return True
    return turn.prompt_id in record.get("$patch", {}).get("removeIds", ())


def _is_old(record: JsonObject, cursor: GeminiCursor) -> bool:
    # A reply keeps its timestamp when it is written again with its tool calls.
    if cursor.turn.prompt_id and record.get("toolCalls"):
        return False
    written: str = record.get("timestamp", "")
    return written < cursor.since


def _take_user_message(record: JsonObject, cursor: GeminiCursor, awaited: Encoded | None) -> list[Entry]:
    turn = cursor.turn
    text = messages.text_of(record)
    if text and _was_typed(record, turn, awaited):
        return [_take_prompt(record, cursor, awaited)]
    turn.cut_off_notice = ""
    is_tool_result = not text
    # The result of a cancelled tool follows the end of its turn.
    if is_tool_result and turn.prompt_id and not turn.was_stopped:
        return [Reply()]
    return []


def _was_typed(record: JsonObject, turn: TurnSoFar, awaited: Encoded | None) -> bool:
    """Whether a user's message is a prompt. Summaries, nudges and hooks' words count as the user's too."""
    opening = messages.opening(messages.as_typed(record))
    if opening == turn.pending_opening:
        return True
    # The log can lose a line when two agents in one folder write it at once.
    if awaited and not turn.prompt_id:
        return opening == messages.opening(awaited.expected)
    return False


def _take_prompt(record: JsonObject, cursor: GeminiCursor, awaited: Encoded | None) -> Prompt:
    assert cursor.transcript
    prompt = _prompt(record, awaited)
    cursor.set_session(files.session_of(cursor.transcript))
    turn = cursor.turn
    turn.prompt_id = record["id"]
    turn.pending_opening = ""
    turn.awaits_reply = True
    turn.is_calling_tools = False
    turn.was_stopped = False
    turn.last_error = ""
    turn.cut_off_notice = ""
    return prompt


def _prompt(record: JsonObject, awaited: Encoded | None) -> Prompt:
    # What was typed looks whole, whatever the model was given.
    typed = messages.as_typed(record)
    given = messages.as_given(record)
    command = command_of(typed)
    if not command:
        return Prompt(typed if is_same_text(typed, given) else given)
    if not awaited or not awaited.command:
        return Prompt(typed)
    if command_of(given) == command:
        fix = slash_commands.fix_for_unknown(command)
        return Prompt(typed, f"Gemini CLI has no command {command}, and gave it to the model as text; {fix}")
    if arguments_of(typed) not in given:
        return Prompt(typed, f"{command} {_FLATTENS}")
    return Prompt(typed)


def _take_reply(record: JsonObject, turn: TurnSoFar) -> list[Entry]:
    reply = Reply(messages.text_of(record))
    calls = record.get("toolCalls")
    if not calls:
        turn.is_calling_tools = False
        turn.awaits_reply = False
        # No record ends a turn. This one does unless tool calls are added to it, which the title tells.
        return [reply, _end_after(record, turn)]
    turn.questions = []
    for call in calls:
        if call["name"] == "ask_user":
            turn.questions += messages.questions_in(call["args"].get("questions"))
    is_cancelled = any(call.get("status") == "cancelled" for call in calls)
    turn.is_calling_tools = not is_cancelled
    # A cancelled call may be recorded after the notice that ended its turn.
    if is_cancelled and turn.was_stopped:
        return []
    return [reply]


def _end_after(reply: JsonObject, turn: TurnSoFar) -> Ended:
    """Return how a turn ends whose last reply this is."""
    if turn.cut_off_notice and time_of(reply) - turn.cut_off_at < _RETRY_S:
        detail = f"the model's reply was cut off ({turn.cut_off_notice}); `say` continues it"
        return Ended(State.FAILED, detail)
    return Ended(State.DONE)


def _take_notice(record: JsonObject, turn: TurnSoFar) -> list[Entry]:
    text = messages.text_of(record)
    is_error = record["type"] == "error"
    cut_off = re.match(_CUT_OFF, text)
    if cut_off and record["type"] == "info":
        turn.cut_off_notice = cut_off[1]
        turn.cut_off_at = time_of(record)
        return []
    # A compaction that went well leaves a notice with no text.
    if turn.is_compacting and (is_error or not text):
        turn.is_compacting = False
        return [Ended(State.FAILED if text else State.DONE, text, local=True)]
    if turn.pending_opening:
        return _take_refusal(text, turn)
    end = _end_told_by(text, turn)
    if end:
        turn.was_stopped = True
        turn.is_calling_tools = False
        turn.awaits_reply = False
        return [end]
    # An error alone may be of no consequence, such as an MCP server's.
    if is_error:
        turn.last_error = text
    return []


def _take_refusal(notice: str, turn: TurnSoFar) -> list[Entry]:
    """Return a `Rejected` if a notice says that the text just typed will have no turn."""
    if notice not in _CANCELLED and not notice.startswith(_REFUSED):
        return []
    turn.pending_opening = ""
    return [Rejected(notice[:_LONGEST_REFUSAL], unknown_command=notice.startswith(_UNKNOWN_COMMAND))]


def _end_told_by(notice: str, turn: TurnSoFar) -> Ended | None:
    if not turn.prompt_id:
        return None
    if notice in _CANCELLED:
        return Ended(State.INTERRUPTED, "stopped in the pane")
    if notice.startswith(_HALTED):
        return Ended(State.FAILED, notice, api_error=api_error_of(notice))
    if notice.startswith("This request failed"):
        return Ended(State.FAILED, turn.last_error or notice, api_error=api_error_of(turn.last_error))
    return None
