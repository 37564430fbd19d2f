"""One whole look at a dispatch: observe and decide (`TurnRecorder.record`), then react."""

from dispatcher.lifecycle import watchers
from dispatcher.lifecycle.context import Context
from dispatcher.lifecycle.new_turns import record_typed_turn
from dispatcher.lifecycle.reactions import AT_HOME, REACTIONS, run_pending
from dispatcher.model.errors import BadInput
from dispatcher.model.turn import Turn
from dispatcher.turns.recorder import TurnRecorder
from dispatcher.turns.sight import is_out_of_sight


def look(recorder: TurnRecorder, announce_stall: bool = False) -> Turn:
    """Return the dispatch's latest turn as it is now."""
    return react(recorder, recorder.record(announce_stall))


def react(recorder: TurnRecorder, turn: Turn) -> Turn:
    """Run what follows from a turn that was just recorded, and return the latest turn after that."""
    if recorder.marker.host:
        run_pending(recorder, AT_HOME)
        return turn
    if is_out_of_sight(recorder.marker):
        return turn
    while True:
        run_pending(recorder, REACTIONS)
        # A reaction may have changed the turn, as its verification does. It is then decided again.
        if recorder.ledger.turns.is_current(turn):
            successor = turn.progress.successor
            if not successor or not turn.state.is_over:
                return turn
            record_typed_turn(recorder, turn, successor)
        turn = recorder.record()


def current_turn(recorder: TurnRecorder) -> Turn:
    """Return the latest turn as it is now, and give it a watcher if it needs one. Raises if there is none."""
    if not recorder.latest():
        reason = Context(recorder.repo, recorder.ledger).why_no_turn(recorder.marker)
        raise BadInput(f"{recorder.marker.id}: {reason}")
    turn = look(recorder)
    watchers.ensure(recorder.repo, recorder.ledger, turn)
    return turn
