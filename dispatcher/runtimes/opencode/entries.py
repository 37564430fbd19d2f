"""What the messages of one session mean."""

from collections.abc import Iterator

from dispatcher.model.api_errors import ApiError
from dispatcher.model.record_entries import Ended, Entry, Prompt, Reply
from dispatcher.model.states import State
from dispatcher.runtimes.api_failures import classify
from dispatcher.runtimes.opencode.cursor import OpencodeCursor
from dispatcher.runtimes.opencode.database import Database
from dispatcher.runtimes.opencode.messages import CompactionPart, Error, Parts, Step
from dispatcher.runtimes.opencode.receipts import as_ours
from dispatcher.runtimes.opencode.spending import spent_in
from dispatcher.runtimes.values import Encoded

_DECLINED = (
    "The user rejected permission to use this specific tool call.",
    "The user dismissed this question",
)
_FINISHES_THAT_GO_ON = (None, "tool-calls", "unknown")


def read_session(database: Database, cursor: OpencodeCursor, awaited: Encoded | None) -> Iterator[Entry]:
    """Yield the entries after the cursor and move it on, up to a message that is still being written."""
    messages = database.messages(cursor.session, cursor.after)
    step_numbers = [number for number, message in enumerate(messages) if message.step]
    last_step = max(step_numbers, default=0)
    for number, message in enumerate(messages):
        # What a later step follows will never be finished.
        may_grow = number >= last_step
        entries: list[Entry] = []
        if message.step:
            cursor.count(spent_in(message))
            if may_grow and not message.step.is_complete:
                return
            entries = _from_model(message.step, database.parts(message.position), cursor)
        elif message.is_from_user:
            parts = database.parts(message.position)
            if may_grow and not (parts.text or parts.compaction):
                return
            entries = _from_user(parts, cursor, awaited)
        cursor.after = message.position
        yield from entries


def _from_user(parts: Parts, cursor: OpencodeCursor, awaited: Encoded | None) -> list[Entry]:
    if parts.compaction:
        return _start_of_compaction(parts.compaction, cursor)
    if cursor.prompt_will_repeat or not parts.text:
        cursor.prompt_will_repeat = False
        return []
    ours = as_ours(parts.text, awaited) if awaited else None
    cursor.turn_is_open = True
    # An interrupt never takes a stored prompt back, so the turn counts as begun.
    return [ours or Prompt(parts.text), Reply()]


def _start_of_compaction(compaction: CompactionPart, cursor: OpencodeCursor) -> list[Entry]:
    if not compaction.auto:
        return [Prompt("/compact", local=True)]
    cursor.turn_is_open = True
    cursor.prompt_will_repeat = compaction.overflow
    return [Reply()]


def _from_model(step: Step, parts: Parts, cursor: OpencodeCursor) -> list[Entry]:
    end = _end_of(step, parts)
    if step.summary:
        return _end_of_compaction(end, cursor)
    if end:
        cursor.turn_is_open = False
        return [Reply(parts.text), end]
    if step.finish:
        cursor.turn_is_open = True
        return [Reply(parts.text)]
    return []  # It is a shell command that a person ran.


def _end_of_compaction(end: Ended | None, cursor: OpencodeCursor) -> list[Entry]:
    """Return what a summary means: the end of `/compact`, or within a turn nothing unless it failed."""
    if end is None:
        return []
    if not cursor.turn_is_open:
        end.local = True
        return [end]
    if end.state is State.DONE:
        return []
    cursor.turn_is_open = False
    return [end]


def _end_of(step: Step, parts: Parts) -> Ended | None:
    """Return how a step ends its turn, or None if the turn goes on."""
    if step.error:
        return _end_by_error(step.error)
    if any(call.state.error in _DECLINED for call in parts.tools):
        return Ended(State.INTERRUPTED, "its request was declined in the pane")
    has_results_to_send = any(not call.ran_at_provider for call in parts.tools)
    if step.finish in _FINISHES_THAT_GO_ON or has_results_to_send:
        return None
    if step.finish == "stop":
        return Ended(State.DONE)
    return Ended(State.FAILED, f"the model's reply was cut off ({step.finish}); `say` continues it")


def _end_by_error(error: Error) -> Ended:
    if error.name == "MessageAbortedError":
        return Ended(State.INTERRUPTED, "stopped in the pane")
    return Ended(State.FAILED, error.data.message or error.name, api_error=api_error_of(error))


def api_error_of(error: Error) -> ApiError | None:
    """Return how an error of the model's API will pass, if it is one and will."""
    data = error.data
    if error.name not in ("APIError", "UnknownError"):
        return None
    if data.statusCode is None and data.isRetryable:  # No answer came.
        return ApiError.PASSING
    return classify(data.statusCode, f"{data.message} {data.responseBody or ''}")
