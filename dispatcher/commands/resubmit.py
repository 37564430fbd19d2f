"""`resubmit`: finish a stalled submit, doing only what is still missing."""

from dispatcher.commands.send import conclude
from dispatcher.lifecycle import claims
from dispatcher.lifecycle.context import Desk, Folder, Ref, current_turn, open_desk, receipt
from dispatcher.lifecycle.reports import Dispatch
from dispatcher.model.errors import BadInput
from dispatcher.store import audit
from dispatcher.store.ledger import State, Turn
from dispatcher.turns import composer
from dispatcher.turns.deliver import Delivery, make_way
from dispatcher.turns.recorder import Tracker


def resubmit(
    dispatch: Ref,
    *,
    receipt_timeout: float | None = None,
    when_ready: float = 0,
    wait: bool = False,
    cwd: Folder = None,
) -> Dispatch:
    """Safe to repeat: the text arrives once however often this is called."""
    from dispatcher.commands.wait import wait_after

    with open_desk(cwd) as desk:
        result = composer.when_ready(lambda: _resubmit(desk, dispatch, receipt_timeout), when_ready)
        return wait_after(desk, result) if wait else result


def _resubmit(desk: Desk, dispatch: Ref, receipt_timeout: float | None) -> Dispatch:
    with desk.hold(dispatch) as tracker:
        if claims.never_sent(desk, tracker.marker):
            claims.undo_stale(desk, tracker.marker)
            raise BadInput(
                f"the `send` of {tracker.marker.id} died before it typed, and is now undone; run it again"
            )
        return finish_turn(tracker, current_turn(tracker), receipt_timeout)


def finish_turn(tracker: Tracker, turn: Turn, receipt_timeout: float | None) -> Dispatch:
    audit.record(tracker.repo, "resubmit", tracker.marker.id, turn=turn.number, found=turn.state)
    if turn.state is State.STALLED:
        delivery = Delivery(tracker, turn, receipt_timeout)
        delivery.redo()
        delivery.finish()
        return conclude(delivery)
    if turn.state in (State.INTERRUPTED, State.FAILED) and tracker.seen.progress.returned:
        text = tracker.text(turn)
        turn = tracker.begin(text, make_way(tracker.seat, text, leftover=text), gated=turn.gated)
        turn = Delivery(tracker, turn, receipt_timeout).run()
    return receipt(tracker, turn)
