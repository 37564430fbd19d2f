"""`observe`: the state of a turn, from the agent's own evidence. It changes nothing."""

import time
from collections.abc import Callable
from typing import NamedTuple

from dispatcher.runtimes.base import Activity, Dialog, DialogKind, Doing
from dispatcher.store.ledger import Stage, State, Turn
from dispatcher.turns.agent_pane import Gone, Seat, summary
from dispatcher.turns.drafts import Holds, holds
from dispatcher.turns.progress import Progress, Successor, advance

# Between background work ending and the agent waking to it, the agent looks idle.
_WAKING_S = 1.0
_WAKE_UP_LATE_S = 90
# A screen drawn this long after a change of state shows it.
_REDRAWN_S = 0.3
_SILENT_LAGS = 4


class Observation(NamedTuple):
    state: State
    detail: str
    progress: Progress
    dialog: Dialog | None = None
    since: float = 0
    successor: Successor | None = None
    underway: bool = False  # Stalled, but a receipt may be on its way.


def observe(seat: Seat, turn: Turn, text: Callable[[], str]) -> Observation:
    progress, successor = Progress.load(turn.progress), None
    # In this order: whatever the agent wrote before it died, or went idle, is read.
    alive = seat.is_alive()
    if turn.stage > Stage.INTENT:
        progress, successor = advance(seat, progress, text, _just_submitted(seat, turn))
    if successor:
        state, detail = _closed(progress) or (State.INTERRUPTED, "someone typed the next turn")
        return Observation(state, detail, progress, successor=successor)
    try:
        if alive:
            return _of_live_agent(seat, turn, progress, text)
    except Gone:
        pass
    ended = _closed(progress)
    before = f" after turn {turn.number} ended ({ended[0]})" if ended else ""
    detail = f"{seat} is gone{before}; `dispatch-ticket resume {turn.dispatch_id}` reopens it"
    return Observation(State.GONE, detail, progress)


def _just_submitted(seat: Seat, turn: Turn) -> bool:
    return turn.stage is Stage.SUBMIT and time.time() - turn.typed_at < seat.runtime.record_lag_s


def _closed(progress: Progress) -> tuple[State, str] | None:
    if progress.verdict:
        return State(progress.verdict[0]), progress.verdict[1]
    if progress.fault:
        return State.FAILED, progress.fault
    return progress.end and (progress.end.state, progress.end.detail)


def _of_live_agent(seat: Seat, turn: Turn, progress: Progress, text: Callable[[], str]) -> Observation:
    closed = _closed(progress)
    if closed and (progress.verdict or closed[0] is not State.DONE):
        return Observation(*closed, progress)
    activity = seat.activity(progress.cursor)
    if not progress.received:
        return _stalled(seat, turn, progress, activity)
    if activity.dialog:
        return Observation(
            State.BLOCKED, _blocked(seat, turn, activity.dialog), progress, activity.dialog, activity.since
        )
    state, detail = State.WORKING, ""
    if not activity.doing.in_turn:
        judge = _at_end(turn, progress, activity) if closed else _without_end(seat, progress, activity, text)
        state, detail = judge or (State.PARKED if turn.state is State.PARKED else State.WORKING, turn.detail)
    return Observation(state, detail if state is not State.WORKING else "", progress)


def _at_end(turn: Turn, progress: Progress, activity: Activity) -> tuple[State, str] | None:
    end, now = progress.end, time.time()
    assert end
    if activity.doing is Doing.BACKGROUND:
        return State.PARKED, "the turn ended with background work still running"
    if now < end.wake_at + _WAKE_UP_LATE_S:
        return State.PARKED, "the turn ended with a wake-up pending"
    idle_s = now - (activity.since or progress.heard_at)
    if (end.background or turn.state is State.PARKED) and idle_s < _WAKING_S:
        return None
    return State.DONE, end.detail


def _without_end(
    seat: Seat, progress: Progress, activity: Activity, text: Callable[[], str]
) -> tuple[State, str] | None:
    """The agent is at rest, and its record has not closed the turn."""
    quiet, lag = time.time() - max(activity.since, progress.heard_at), seat.runtime.record_lag_s
    if (
        quiet > _REDRAWN_S
        and not progress.replied
        and not progress.local
        and activity.doing is not Doing.UNKNOWN
    ):
        put_back = holds(seat.runtime.view(seat.look()), seat.encode(text())) is Holds.WHOLE
        if put_back or quiet > lag * _SILENT_LAGS:
            return (
                State.INTERRUPTED,
                "stopped before the model answered; `resubmit` or `say` sends the text again",
            )
    if quiet > lag * _SILENT_LAGS:
        return (
            State.FAILED,
            f"{seat} came to rest, but its record does not say how the turn ended. {seat.drift()}",
        )
    return None


def _blocked(seat: Seat, turn: Turn, dialog: Dialog) -> str:
    if dialog.kind is DialogKind.QUESTION:
        return f"{summary(dialog)}; reply with `dispatch-ticket answer {turn.dispatch_id} CHOICE`"
    return seat.leave_to_person(dialog)


def left_no_record(turn: Turn, progress: Progress, activity: Activity) -> bool:
    """Whether the agent took the text, or has been at work since, with not a word in the record."""
    worked = activity.since > turn.typed_at and progress.heard_at < turn.typed_at
    return turn.stage is Stage.SUBMIT and (progress.taken or worked)


def _stalled(seat: Seat, turn: Turn, progress: Progress, activity: Activity) -> Observation:
    resubmit = f"`dispatch-ticket resubmit {turn.dispatch_id}`"
    recent = time.time() - max(turn.typed_at, activity.since) < seat.runtime.record_lag_s
    underway = turn.stage > Stage.INTENT and (
        activity.doing is Doing.BUSY or (recent and turn.stage is Stage.SUBMIT)
    )
    dialog = activity.dialog
    if turn.stage is not Stage.SUBMIT:
        dialog = dialog or seat.runtime.view(seat.look()).dialog
    if dialog:
        detail = f"{seat.leave_to_person(dialog)}, then runs {resubmit}"
    elif not underway and left_no_record(turn, progress, activity):
        detail = f"{seat} ran something, but its record holds no receipt. {seat.drift()}"
    else:
        steps = {
            Stage.INTENT: "not pasted yet",
            Stage.PASTE: "pasted, not submitted",
            Stage.SUBMIT: "no receipt yet",
        }
        detail = f"{steps[turn.stage]}; run {resubmit}"
    return Observation(State.STALLED, detail, progress, dialog, underway=underway)
