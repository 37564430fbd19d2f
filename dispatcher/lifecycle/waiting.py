"""Waiting until turns have ended or need someone."""

import contextlib
import math
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass

from dispatcher.lifecycle import watchers
from dispatcher.lifecycle.context import Context
from dispatcher.lifecycle.looking import current_turn, look
from dispatcher.lifecycle.reports import report, report_closed, report_unsent
from dispatcher.model.dispatch import Dispatch
from dispatcher.model.errors import BadInput
from dispatcher.model.states import State
from dispatcher.model.turn import Turn
from dispatcher.store import mirrors
from dispatcher.turns.recorder import Closed, TurnRecorder

PARKED_AFTER_S = 120.0
# The name of `wait` among the readers of events.
_READER = "wait"
_CALLERS_NAME = re.compile(r"[\w.-]{1,64}")
_GLANCE_S = 0.004
_LONGEST_PAUSE_S = 0.5


@dataclass
class Until:
    """What a wait ends at."""

    first: bool = False  # Any one dispatch being ready, and not all.
    changed: bool = False  # A state that an earlier wait has reported does not count.
    timeout: float | None = None
    parked_after: float = PARKED_AFTER_S
    usage: bool = True  # Also until the last reply's tokens are counted.
    reader: str = _READER  # Whose place in the events is read and moved.


def reader_called(name: str | None) -> str:
    """Return the reader of events that a caller's name stands for. The prefix keeps it apart from ours."""
    if name is None:
        return _READER
    if not _CALLERS_NAME.fullmatch(name):
        raise BadInput(f"{name!r} cannot name a reader; use up to 64 letters, digits, `.`, `_` and `-`")
    return f"{_READER}:{name}"


class _Waiter:
    """The wait for one dispatch."""

    def __init__(self, context: Context, recorder: TurnRecorder, until: Until) -> None:
        self._context = context
        self._recorder = recorder
        self._until = until
        self._turn: Turn | None = None
        self._change_id = 0  # The event that brought the turn to its state.
        # Read once: what another wait reports from now on is news to this one all the same.
        self._told_up_to = context.ledger.events.position(until.reader, recorder.marker.token)
        self._is_closed = False
        self.is_ready = False

    @property
    def changed_at(self) -> float:
        return self._turn.changed_at if self._turn else 0

    @property
    def has_dropped_out(self) -> bool:
        """Whether it was closed, with nothing to say of it: it was never sent, or its end has been told."""
        return self._is_closed and not self.is_ready

    def glance(self, is_last_chance: bool) -> None:
        """Bring `is_ready` up to date, if there may be news."""
        if self._is_closed:
            return
        if not is_last_chance and not self._recorder.news.is_due(_LONGEST_PAUSE_S):
            return
        try:
            self.is_ready = self._look()
        except Closed:
            self._is_closed = True
            turn = self._recorder.latest()
            self._note(turn)
            self.is_ready = turn is not None and not (turn.state.is_over and self._is_told(turn))

    def _look(self) -> bool:
        if self._recorder.marker.host and self._awaits_its_host():
            self._note(self._recorder.latest() and look(self._recorder))
            return False
        if not self._turn and not self._recorder.latest():
            return self._has_lost_its_sender()
        turn = current_turn(self._recorder)
        self._note(turn)
        if turn.state in (State.WORKING, State.CHECKING) or turn.is_being_sent_back or self._is_told(turn):
            return False
        if turn.state is State.PARKED and turn.progress.resumes_at:
            return False  # It needs nobody.
        if turn.state is State.PARKED:
            return time.time() - turn.changed_at >= self._until.parked_after
        if turn.state is State.STALLED:
            return self._is_stalled_for_good()
        return True

    def _awaits_its_host(self) -> bool:
        """Whether the host may have begun a turn that we have not heard of."""
        repo, marker = self._context.repo, self._recorder.marker
        self._recorder.reload_marker()
        watchers.follow(repo, marker)
        self._recorder.news.note_look([mirrors.path_of(repo, marker.token)])
        mirror = mirrors.load(repo, marker.token)
        return mirror.is_unanswered and (mirror.is_underway or bool(mirror.out_of_reach))

    def _has_lost_its_sender(self) -> bool:
        is_being_sent = self._context.is_held(self._recorder.marker.id)
        self._recorder.reload_marker()
        return not is_being_sent and not self._recorder.latest()

    def _is_stalled_for_good(self) -> bool:
        if self._recorder.outcome.underway or self._context.is_held(self._recorder.marker.id):
            return False
        turn = look(self._recorder, announce_stall=True)
        self._note(turn)
        return turn.state is State.STALLED and not self._recorder.outcome.underway

    def _note(self, turn: Turn | None) -> None:
        self._turn = turn
        if turn:
            self._change_id = self._context.ledger.events.last_change_id(turn)

    def _is_told(self, turn: Turn) -> bool:
        if not self._until.changed or not turn.announced:
            return False
        return self._told_up_to >= self._change_id

    def result(self) -> Dispatch:
        """Return the report, and mark its state as told."""
        marker = self._recorder.marker
        if self._turn and self._until.usage and not self._is_closed:
            with contextlib.suppress(Closed):
                self._recorder.with_usage(self._turn)
        if not self._turn:
            dispatch = report_unsent(self._context, marker)
        elif self._is_closed:
            dispatch = report_closed(self._context, marker, self._turn)
        else:
            dispatch = report(self._recorder, self._turn)
        if self.is_ready:
            with self._context.ledger.unsynced():
                self._context.ledger.events.advance(self._until.reader, marker.token, self._change_id)
        dispatch.timed_out = not self.is_ready
        return dispatch


def wait_for(context: Context, recorders: Sequence[TurnRecorder], until: Until) -> list[Dispatch]:
    deadline = math.inf if until.timeout is None else time.monotonic() + until.timeout
    waiters = [_Waiter(context, recorder, until) for recorder in recorders]
    while True:
        is_late = time.monotonic() >= deadline
        waiters = _glance_at_each(waiters, is_late)
        if not waiters:
            raise Closed(recorders[0].marker.id)
        if finished := _finished(waiters, until, is_late):
            return [waiter.result() for waiter in finished]
        time.sleep(_GLANCE_S * math.sqrt(len(waiters)))


def _glance_at_each(waiters: list[_Waiter], is_late: bool) -> list[_Waiter]:
    """Bring each up to date, and return those that have not dropped out."""
    for waiter in waiters:
        waiter.glance(is_last_chance=is_late)
    return [waiter for waiter in waiters if not waiter.has_dropped_out]


def _finished(waiters: list[_Waiter], until: Until, is_late: bool) -> list[_Waiter]:
    """Return those to report now, or none if the wait goes on."""
    ready = [waiter for waiter in waiters if waiter.is_ready]
    if until.first and ready:
        # The others stay untold, so the next wait with `changed` returns them.
        return [min(ready, key=lambda waiter: waiter.changed_at)]
    if is_late or len(ready) == len(waiters):
        return waiters
    return []
