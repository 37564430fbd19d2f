"""`interrupt`: stop a turn, so that the next `say` works."""

from dispatcher.lifecycle.context import Folder, Ref, current_turn, open_desk
from dispatcher.lifecycle.reports import Dispatch, report
from dispatcher.model.errors import PaneNotReady
from dispatcher.runtimes.base import LOCAL_COMMANDS, DialogKind, split_command
from dispatcher.store import audit
from dispatcher.store.ledger import Stage, State, Turn
from dispatcher.system.polling import poll
from dispatcher.turns import composer
from dispatcher.turns.recorder import Tracker

_LAGS = 6
_STOPPED = "the turn was stopped; `say` starts the next"


def interrupt(dispatch: Ref, *, cwd: Folder = None) -> Dispatch:
    """With no turn running, this types nothing. At a permission dialog it declines."""
    with open_desk(cwd) as desk, desk.hold(dispatch) as tracker:
        turn, seat = current_turn(tracker), tracker.seat
        cursor = tracker.seen.progress.cursor
        if turn.state is State.GONE or not seat.is_running(cursor):
            return report(tracker, _at_rest(tracker))
        attach = f"`{seat.pane.attach_command()}`"
        dialog = seat.activity(cursor).dialog
        if dialog and dialog.kind not in (DialogKind.QUESTION, DialogKind.PERMISSION):
            raise PaneNotReady(f"{seat} shows a {seat.leave_to_person(dialog)}")
        audit.record(desk.repo, "interrupt", turn.dispatch_id, turn=turn.number)
        if not composer.stop(seat, cursor, lambda: tracker.amend(lambda was: was.cut_short(_STOPPED))):
            raise PaneNotReady(f"{seat} did not stop; see why with {attach}, or end it with `close --force`")
        turn = _at_rest(tracker)
        if turn.state is State.STALLED and turn.stage is Stage.SUBMIT:
            # Stopped before its receipt: the agent does not have the text. Nobody wants `/compact` back.
            wanted = split_command(tracker.text(turn))[0] not in LOCAL_COMMANDS
            tracker.amend(lambda was: was.cut_short(_STOPPED)._replace(rejected=True, dropped=wanted))
        return report(tracker, tracker.refresh())


def _at_rest(tracker: Tracker) -> Turn:
    """The turn, once the record has caught up with an agent that has stopped."""

    def settled() -> bool:
        return not tracker.refresh().state.is_running and not tracker.seen.underway

    poll(settled, _LAGS * tracker.seat.runtime.record_lag_s)
    return tracker.refresh()
