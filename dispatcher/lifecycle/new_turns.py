"""Recording a new turn, with the snapshot of its start."""

import time

from dispatcher.checks.worklog import Start, WorkLog
from dispatcher.lifecycle.fence_config import write_fence_config
from dispatcher.model.states import Stage, State
from dispatcher.model.turn import Successor, Turn
from dispatcher.runtimes.meter import Meter
from dispatcher.runtimes.protocol import Cursor
from dispatcher.store import audit, codec
from dispatcher.store.locks import locked
from dispatcher.store.snapshots import Moment
from dispatcher.turns.recorder import TurnRecorder


def worklog_of(recorder: TurnRecorder) -> WorkLog:
    return WorkLog(recorder.repo, recorder.ledger, recorder.marker)


def record_intent(
    recorder: TurnRecorder,
    text: str,
    cursor: Cursor,
    start: Start | None = None,
    gated: bool = True,
    is_callers: bool = False,
    uses_a_retry: bool = False,
) -> Turn:
    """Record a turn that we are about to type. The caller holds the dispatch's lock.

    What we have tried by ourselves is carried on from the turn before, unless this one `is_callers`.
    """
    marker = recorder.marker
    worklog = worklog_of(recorder)
    while True:
        last = recorder.latest()
        if last:
            earlier = recorder.cursor(last)
            cursor.inherit(earlier)
            cursor.meter = earlier.meter
            start = worklog.next_start(last)
        else:
            cursor.meter = Meter(since=time.time())
        turn = Turn(marker.token, _number_after(last), marker.id, codec.encode(cursor), gated=gated)
        turn.progress.usage = last.progress.usage if last else None
        if last and not is_callers:
            turn.retries_used = last.retries_used + 1 if uses_a_retry else last.retries_used
            turn.remedies = last.remedies
        if _add(recorder, turn, text, start or worklog.first_start()):
            return turn


def record_typed_turn(recorder: TurnRecorder, last: Turn, typed: Successor) -> None:
    """Record a turn that began without us, unless another process has done so."""
    turn = Turn(
        last.token,
        last.number + 1,
        last.dispatch_id,
        typed.cursor,
        typed.progress,
        gated=False,
        retries_used=last.retries_used,
        remedies=last.remedies,
        stage=Stage.SUBMIT,
        state=State.WORKING,
    )
    start = worklog_of(recorder).late_start(last, typed.typed_at)
    # Several processes may see the turn at once, and only one is to put it in the audit log.
    with locked(recorder.repo, "typed-turns"):
        if turn.number != _number_after(recorder.latest()):
            return
        if typed.text:  # With none, the agent went on by itself.
            digest = audit.digest(typed.text)
            audit.record(recorder.repo, "typed", turn.dispatch_id, turn=turn.number, sha256=digest)
        _add(recorder, turn, typed.text, start)


def _number_after(last: Turn | None) -> int:
    return last.number + 1 if last else 1


def _add(recorder: TurnRecorder, turn: Turn, text: str, start: Start) -> bool:
    """Store the turn. Returns False if another has taken its number meanwhile."""
    ledger = recorder.ledger
    turn.changed_at = time.time()
    worklog_of(recorder).keep(turn, Moment.START, start.snapshot)
    write_fence_config(recorder.repo, recorder.marker, turn)
    with ledger.transaction():
        if turn.number == _number_after(recorder.latest()):
            ledger.turns.add(turn, text)
            ledger.snapshots.put(turn, Moment.START, start)
            return True
    _restore_after_lost_race(recorder, turn)
    return False


def _restore_after_lost_race(recorder: TurnRecorder, lost: Turn) -> None:
    """Point the snapshot's ref and the fence back at what the quicker process recorded."""
    worklog = worklog_of(recorder)
    worklog.keep(lost, Moment.START, worklog.start(lost).snapshot)
    if latest := recorder.latest():
        write_fence_config(recorder.repo, recorder.marker, latest)
