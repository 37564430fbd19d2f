"""`wait`: until the latest turn has ended or needs someone."""

import math
import time
from collections.abc import Sequence
from typing import overload

from dispatcher.commands.status import unsent
from dispatcher.lifecycle.context import Desk, Folder, Ref, id_of, open_desk
from dispatcher.lifecycle.reports import Dispatch, report, report_claim
from dispatcher.model.errors import BadInput
from dispatcher.store.ledger import State, Turn
from dispatcher.turns.recorder import Closed, Tracker

PARKED_AFTER_S = 120.0
_GLANCE_S = 0.004
_LONGEST_UNOBSERVED_S = 0.5


@overload
def wait(  # type: ignore[overload-overlap]
    dispatches: Ref,
    *,
    changed: bool = ...,
    timeout: float | None = ...,
    parked_after: float = ...,
    cwd: Folder = ...,
) -> Dispatch: ...
@overload
def wait(
    dispatches: Sequence[Ref],
    *,
    any: bool = ...,
    changed: bool = ...,
    timeout: float | None = ...,
    parked_after: float = ...,
    cwd: Folder = ...,
) -> list[Dispatch]: ...
def wait(
    dispatches: Ref | Sequence[Ref],
    *,
    any: bool = False,
    changed: bool = False,
    timeout: float | None = None,
    parked_after: float = PARKED_AFTER_S,
    cwd: Folder = None,
) -> Dispatch | list[Dispatch]:
    """One dispatch for one, a list for a list. With `any`, the list holds the first that was ready.

    `changed` passes over a state that an earlier wait reported. After `timeout` seconds, those that
    are not ready come back with `timed_out` set.
    """
    with open_desk(cwd) as desk:
        if isinstance(dispatches, str | Dispatch):
            return wait_for(desk, [dispatches], any, changed, timeout, parked_after)[0]
        return wait_for(desk, dispatches, any, changed, timeout, parked_after)


def wait_after(desk: Desk, sent: Dispatch) -> Dispatch:
    """The `--wait` of a command that typed."""
    if not sent.is_seated:
        return sent
    return wait_for(desk, [sent])[0]._replace(warnings=sent.warnings)


def as_closed(dispatch: Dispatch, last: Turn | None) -> Dispatch:
    """Of one that was closed while we waited for it."""
    dispatch = dispatch._replace(state=State.GONE, detail="closed meanwhile", attach=None, watcher_pid=None)
    if last and last.state.is_over:
        dispatch = dispatch._replace(state=last.state, detail=last.detail or dispatch.detail)
    return dispatch._replace(turn=last.number, reply=last.progress["reply"]) if last else dispatch


class _Waiter:
    def __init__(self, desk: Desk, tracker: Tracker, changed: bool, parked_after: float) -> None:
        self.desk, self.tracker, self.changed, self.parked_after = desk, tracker, changed, parked_after
        self.turn: Turn | None = None
        self.ready = self.closed = False

    def look(self, force: bool = False) -> bool:
        if not self.closed and (force or self.tracker.is_due(_LONGEST_UNOBSERVED_S)):
            try:
                self.ready = self._is_ready()
            except Closed:
                self.closed, self.turn = True, self.tracker.latest()
                # If it was never sent, or its end has been told, there is nothing to say of it.
                self.ready = bool(self.turn and not (self.turn.state.is_over and self._is_told(self.turn)))
        return self.ready

    def _is_told(self, turn: Turn) -> bool:
        return self.changed and turn.reported_at == turn.changed_at

    def _is_ready(self) -> bool:
        tracker = self.tracker
        if not self.turn and not tracker.latest():
            being_sent = self.desk.is_held(tracker.marker.id)
            tracker.reload()
            return not being_sent and not tracker.latest()
        turn = self.turn = tracker.ensure_watcher(tracker.refresh())
        if turn.state is State.WORKING or self._is_told(turn):
            return False
        if turn.state is State.PARKED:
            return time.time() - turn.changed_at >= self.parked_after
        if turn.state is State.STALLED:
            if tracker.seen.underway or self.desk.is_held(turn.dispatch_id):
                return False
            self.turn = tracker.refresh(announce_stall=True)
            return self.turn.state is State.STALLED and not tracker.seen.underway
        return True

    def result(self) -> Dispatch:
        if self.closed:
            return as_closed(report_claim(self.desk.repo, self.tracker.marker, State.GONE, ""), self.turn)
        found = report(self.tracker, self.turn) if self.turn else unsent(self.desk, self.tracker.marker)
        if self.turn and self.ready and self.turn.reported_at != self.turn.changed_at:
            self.desk.ledger.update(self.turn, reported_at=self.turn.changed_at)
        return found._replace(timed_out=not self.ready)


def wait_for(
    desk: Desk,
    dispatches: Sequence[Ref],
    first: bool = False,
    changed: bool = False,
    timeout: float | None = None,
    parked_after: float = PARKED_AFTER_S,
) -> list[Dispatch]:
    if not dispatches:
        raise BadInput("there is no dispatch to wait for; `dispatch-ticket send` starts one")
    deadline = time.monotonic() + (math.inf if timeout is None else timeout)
    waiters = [
        _Waiter(desk, desk.track(name), changed, parked_after)
        for name in dict.fromkeys(map(id_of, dispatches))
    ]
    while True:
        late = time.monotonic() >= deadline
        ready = [waiter for waiter in waiters if waiter.look(force=late)]
        if not (remaining := [waiter for waiter in waiters if waiter.ready or not waiter.closed]):
            raise Closed(waiters[0].tracker.marker.id)
        waiters = remaining
        if first and ready:
            # The others stay unreported, so the next call with `changed` returns them.
            return [min(ready, key=lambda waiter: waiter.turn.changed_at if waiter.turn else 0).result()]
        if late or len(ready) == len(waiters):
            return [waiter.result() for waiter in waiters]
        time.sleep(_GLANCE_S * math.sqrt(len(waiters)))
