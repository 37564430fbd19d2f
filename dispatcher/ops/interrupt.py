"""`interrupt`: stop a turn, so that the next `say` works."""

from dispatcher.errors import PaneNotReady
from dispatcher.ops.desk import Folder, Ref, current_turn, open_desk
from dispatcher.polling import poll
from dispatcher.runtimes.base import DialogKind
from dispatcher.store import audit
from dispatcher.store.ledger import State
from dispatcher.turns import composer
from dispatcher.turns.report import Dispatch, report
from dispatcher.turns.seat import summary

_RUNNING = (State.WORKING, State.BLOCKED)
_LAGS = 6


def interrupt(dispatch: Ref, *, cwd: Folder = None) -> Dispatch:
    """With no turn running, this types nothing. At a permission dialog it declines."""
    with open_desk(cwd) as desk, desk.hold(dispatch) as tracker:
        turn, seat = current_turn(tracker), tracker.seat
        if turn.state not in _RUNNING and not tracker.seen.underway:
            return report(tracker, turn)
        attach = f"`{seat.pane.attach_command()}`"
        dialog = tracker.seen.dialog
        if dialog and dialog.kind not in (DialogKind.QUESTION, DialogKind.PERMISSION):
            raise PaneNotReady(f"{seat} shows a {summary(dialog)}; a person answers it after {attach}")
        audit.record(desk.repo, "interrupt", turn.dispatch_id, turn=turn.number)
        if not composer.stop(seat, tracker.seen.progress.cursor):
            raise PaneNotReady(f"{seat} did not stop; see why with {attach}, or end it with `close --force`")
        poll(lambda: tracker.refresh().state not in _RUNNING, _LAGS * seat.runtime.record_lag_s)
        return report(tracker, tracker.refresh())
