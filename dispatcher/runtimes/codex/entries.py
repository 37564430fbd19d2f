"""Translating the lines of a rollout into entries."""

from dispatcher.model.record_entries import Ended, Entry, Prompt, Rejected, Reply
from dispatcher.model.states import State
from dispatcher.runtimes.codex.cursor import Cause, CodexCursor, Question, RecordedTurn
from dispatcher.runtimes.codex.errors import api_error_of
from dispatcher.runtimes.codex.input import INPUT
from dispatcher.runtimes.codex.rollout import TURN_ABORTED, TURN_ENDS, TURN_STARTED, Line, text_of
from dispatcher.runtimes.values import Encoded
from dispatcher.system.json_files import JsonObject, parse_object

_BLOCKED = "a UserPromptSubmit hook blocked it, and `dispatch-ticket peek` shows its reason"


def prompt_in(line: Line, cursor: CodexCursor, awaited: Encoded | None) -> Prompt | None:
    """Return the prompt that a line records. Words typed into a running turn join it, unless ours."""
    turn = cursor.open_turn
    text = line.typed_text
    if not turn or text is None:
        return None
    is_ours = awaited is not None and INPUT.arrived_whole(awaited, text)
    if turn.cause is Cause.PROMPT and not is_ours:
        return None
    return Prompt(text)


def take(line: Line, cursor: CodexCursor, prompt: Prompt | None = None) -> list[Entry]:
    """Move the cursor past a line, and return its entries. `prompt` is what `prompt_in` found in it."""
    cursor.offset = line.end
    if line.kind == TURN_STARTED:
        return _take_start(line, cursor)
    turn = cursor.open_turn
    if not turn:
        return []
    if line.kind in TURN_ENDS:
        return _take_end(line, turn)
    if line.typed_text is not None:
        turn.cause = Cause.PROMPT
        return [prompt or Reply()]
    if line.kind == "item_completed":
        return _take_item(line.payload["item"], turn)
    if line.is_model_item and line.payload.get("call_id"):
        return _take_call(line, turn)
    return []


def _take_start(line: Line, cursor: CodexCursor) -> list[Entry]:
    cursor.turn = RecordedTurn(changed_at=line.at)
    trigger = line.payload.get("turn_attribution", {}).get("turn_trigger")
    if trigger in ("user", None):
        return []
    cursor.turn.cause = Cause.AGENT
    return [Reply()]


def _take_end(line: Line, turn: RecordedTurn) -> list[Entry]:
    turn.is_open = False
    turn.changed_at = line.at
    ended = _ending(line)
    if turn.cause is Cause.COMPACT:
        ended.local = True
        return [Prompt("/compact", local=True), ended]
    if turn.cause is Cause.UNKNOWN:
        return [Rejected(f"Codex did not take the prompt: {ended.detail or _BLOCKED}")]
    return [ended]


def _ending(line: Line) -> Ended:
    if line.kind == TURN_ABORTED:
        return Ended(State.INTERRUPTED, "stopped in the pane")
    error = line.payload.get("error") or {}
    if message := error.get("message"):
        return Ended(State.FAILED, message, api_error=api_error_of(error))
    return Ended(State.DONE)


def _take_item(item: JsonObject, turn: RecordedTurn) -> list[Entry]:
    kind = item.get("type")
    if kind == "AgentMessage":
        for asked in item.get("questions") or ():
            turn.asides.append(Question(asked["title"], asked.get("options") or []))
        return [Reply(text_of(item))]
    if kind == "Plan":
        return [Reply(item.get("text", ""))]
    if kind == "ContextCompaction" and turn.cause is Cause.UNKNOWN:
        turn.cause = Cause.COMPACT
    return []


def _take_call(line: Line, turn: RecordedTurn) -> list[Entry]:
    """Take a tool call, or its result."""
    call_id = line.payload["call_id"]
    if line.kind.endswith("_output"):
        turn.open_calls.pop(call_id, None)
        return []
    turn.open_calls[call_id] = _questions_in(line.payload)
    # An aside stays up while the agent calls other tools, and is the same dialog all the while.
    if not turn.asides:
        turn.changed_at = line.at
    return [Reply()]


def _questions_in(call: JsonObject) -> list[Question]:
    if call.get("name") != "request_user_input":
        return []
    questions = []
    for asked in parse_object(call["arguments"].encode()).get("questions", ()):
        labels = [option.get("label", "") for option in asked.get("options") or ()]
        questions.append(Question(asked.get("question", ""), labels))
    return questions
