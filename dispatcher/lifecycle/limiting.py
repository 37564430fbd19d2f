"""Holding a dispatch to its `time_limit` and its `token_budget`."""

import time
from dataclasses import replace

from dispatcher.lifecycle.interrupting import interrupt_held
from dispatcher.lifecycle.looking import look
from dispatcher.model.errors import Refused
from dispatcher.model.states import State
from dispatcher.model.turn import Turn
from dispatcher.store import audit, markers
from dispatcher.store.locks import Lock, locked
from dispatcher.system.polling import poll
from dispatcher.turns.recorder import TurnRecorder

# An agent looks busy for a moment after its last reply, and a turn that has ended is left to stand.
_ENDING_S = 0.5


def enforce(recorder: TurnRecorder, number: int) -> None:
    """Stop a turn that is past a limit. Only its watcher does this."""
    with locked(recorder.repo, Lock.COMMAND.of(recorder.marker.id)):
        turn = look(recorder)
        reason = recorder.marker.limits.passed_by(turn, time.time())
        if turn.number != number or not reason or _has_ended(recorder, turn):
            return
        if not turn.progress.over_limit:
            audit.record(recorder.repo, "limit", turn.dispatch_id, turn=number, reason=reason)

        def note_reason(stored: Turn) -> None:
            stored.progress.over_limit = reason

        recorder.amend(number, note_reason)
        turn = interrupt_held(recorder)
        if turn.number == number and turn.is_on_the_clock:
            # It waits for work in the background, which no key stops.
            recorder.amend(number, lambda stored: stored.progress.cut_short(reason))


def _has_ended(recorder: TurnRecorder, turn: Turn) -> bool:
    if turn.state is State.PARKED:
        return False
    cursor = recorder.cursor(turn)
    return poll(lambda: not recorder.agent.is_running(cursor), _ENDING_S)


def check_budget(recorder: TurnRecorder, last: Turn, new_budget: int | None) -> None:
    """Raise if a caller's next turn would only be stopped."""
    limits = recorder.marker.limits
    if new_budget:
        limits = replace(limits, token_budget=new_budget)
    if spent := limits.spent_budget(last):
        raise Refused(f"nothing was typed, since {spent}")


def set_budget(recorder: TurnRecorder, budget: int) -> None:
    """Give a dispatch, whose lock we hold, another budget."""
    marker = recorder.marker
    audit.record(recorder.repo, "token-budget", marker.id, tokens=budget)
    marker.limits = replace(marker.limits, token_budget=budget)
    markers.save(recorder.repo, marker)
