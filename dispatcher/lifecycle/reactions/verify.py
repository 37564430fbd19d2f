"""When the agent comes to rest: check its work, and deliver its output."""

from dispatcher.checks.verify import shortfalls
from dispatcher.lifecycle.new_turns import worklog_of
from dispatcher.model.errors import BadInput, summary_of
from dispatcher.model.events import Event
from dispatcher.model.states import State
from dispatcher.model.turn import Turn
from dispatcher.store.folders import log_error
from dispatcher.turns.recorder import TurnRecorder


def react(recorder: TurnRecorder, event: Event) -> None:
    """Fill in the turn's verification. `turns.step` makes the verdict of that."""
    turn = recorder.latest()
    asked = turn.progress.verification if turn else None
    if not turn or not asked or asked.faults is not None:
        return
    try:
        faults = _faults(recorder, turn, asked.claimed.state)
    except (BadInput, OSError) as error:
        faults = [f"its work could not be checked: {summary_of(error)}"]
    except Exception as error:
        log = log_error(recorder.repo, f"verifying {turn.dispatch_id}", error)
        faults = [f"its work could not be checked; see {log}"]

    def answer(stored: Turn) -> None:
        # Unless the agent has gone on meanwhile.
        if stored.progress.verification and stored.progress.verification == asked:
            stored.progress.verification.faults = faults

    with recorder.ledger.unsynced():
        recorder.amend(turn.number, answer)


def _faults(recorder: TurnRecorder, turn: Turn, claimed: State) -> list[str]:
    worklog = worklog_of(recorder)
    # A parked turn may stay so for good, as with a dev server. It is checked now, but has not ended.
    work = worklog.at_end(turn) if claimed is State.DONE else worklog.now(turn)
    if _is_only_housekeeping(recorder, turn):
        return []
    return shortfalls(recorder.repo, recorder.ledger, recorder.marker, worklog.start(turn).baseline, work)


def _is_only_housekeeping(recorder: TurnRecorder, turn: Turn) -> bool:
    """Whether this is a `/compact` or a `/clear` that would hide nothing that an earlier turn left undone."""
    if not turn.progress.local:
        return False
    before = recorder.ledger.turns.get(turn.token, turn.number - 1)
    return before is None or before.state is State.DONE
