"""Typing a recorded turn, or what is missing of one, and reporting what came of it."""

from dispatcher.lifecycle import watchers
from dispatcher.lifecycle.context import Context
from dispatcher.lifecycle.looking import react
from dispatcher.lifecycle.new_turns import record_intent
from dispatcher.lifecycle.reports import report
from dispatcher.model.dispatch import Dispatch
from dispatcher.model.errors import Refused
from dispatcher.model.states import State
from dispatcher.model.turn import Turn
from dispatcher.runtimes.protocol import Cursor
from dispatcher.runtimes.terminal import command_of
from dispatcher.store import audit
from dispatcher.turns.composer import prepare_composer, when_ready
from dispatcher.turns.deliver import Delivery
from dispatcher.turns.recorder import TurnRecorder


def make_ready(recorder: TurnRecorder, last: Turn, text: str) -> tuple[str, Cursor]:
    """Ready the composer for the turn after `last`. Returns the text to type, and the record's end."""
    leftover = None
    if last.progress.returned or last.progress.rejected:
        leftover = recorder.text(last)
    if last.progress.returned:
        text = _after_returned_text(recorder.text(last), text, last)
    return text, prepare_composer(recorder.agent, text, leftover)


def _after_returned_text(returned: str, text: str, last: Turn) -> str:
    """Return the follow-up below the text that the agent gave back, and so does not have."""
    command = command_of(text)
    if command == "/clear":
        return text
    if command:
        raise Refused(
            f"the agent gave turn {last.number} back; `dispatch-ticket resubmit {last.dispatch_id}` first"
        )
    return f"{returned}\n\n{text}"


def send_by_ourselves(
    recorder: TurnRecorder, last: Turn, text: str, uses_a_retry: bool, **logged: object
) -> Dispatch:
    """Type a follow-up that no caller asked for. We hold the dispatch's lock."""
    last = recorder.await_last_reply(last)
    if spent := recorder.marker.limits.spent_budget(last):
        raise Refused(spent)
    text, cursor = when_ready(lambda: make_ready(recorder, last, text))
    event = "send-back" if uses_a_retry else "go-on"
    digest = audit.digest(text)
    audit.record(recorder.repo, event, last.dispatch_id, turn=last.number + 1, **logged, sha256=digest)
    turn = record_intent(recorder, text, cursor, uses_a_retry=uses_a_retry)
    return deliver(recorder, turn, receipt_timeout=None)


def deliver(
    recorder: TurnRecorder, turn: Turn, receipt_timeout: float | None, submit: bool = True
) -> Dispatch:
    """Paste and submit a turn, give it a watcher, and wait for its receipt."""
    delivery = Delivery(recorder, turn, receipt_timeout)
    try:
        delivery.paste()
        delivery.submit(hold_back=not submit)
    finally:
        watchers.ensure(recorder.repo, recorder.ledger, delivery.turn)
    delivery.await_receipt()
    return receipt(recorder, delivery.turn)


def receipt(recorder: TurnRecorder, turn: Turn) -> Dispatch:
    """Return the report of a command that typed. It names the turn's watcher, however short the turn was."""
    turn = react(recorder, turn)
    dispatch = report(recorder, turn)
    dispatch.watcher_pid = turn.watcher_pid
    return dispatch


def conclude(context: Context, delivery: Delivery) -> Dispatch:
    """Return the receipt. If the agent knew no such command, so that nothing ran, roll the `send` back."""
    recorder, turn = delivery.recorder, delivery.turn
    dispatch = receipt(recorder, turn)
    if turn.number > 1 or not turn.progress.unknown_command:
        return dispatch
    from dispatcher.lifecycle import teardown  # `say` imports this module, and never comes here.

    delivery.withdraw()
    saved = teardown.roll_back(context, recorder.marker)
    audit.record(context.repo, "rollback", dispatch.id, error=dispatch.detail, saved=saved)
    dispatch.detail += ". No turn ran, and the dispatch was rolled back"
    dispatch.attach = None
    return dispatch


def finish_turn(
    context: Context, recorder: TurnRecorder, turn: Turn, receipt_timeout: float | None
) -> Dispatch:
    """Type what is missing of a stalled turn, or send again a text that the agent gave back."""
    audit.record(context.repo, "resubmit", turn.dispatch_id, turn=turn.number, found=turn.state)
    if turn.state is State.STALLED:
        delivery = Delivery(recorder, turn, receipt_timeout)
        delivery.redo()
        watchers.ensure(context.repo, context.ledger, delivery.turn)
        delivery.await_receipt()
        return conclude(context, delivery)
    if turn.state in (State.INTERRUPTED, State.FAILED) and turn.progress.returned:
        text = recorder.text(turn)
        cursor = prepare_composer(recorder.agent, text, leftover=text)
        return deliver(recorder, record_intent(recorder, text, cursor, gated=turn.gated), receipt_timeout)
    return receipt(recorder, turn)
