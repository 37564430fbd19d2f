"""`status`: what each dispatch is doing."""

import contextlib
from pathlib import Path

from dispatcher.lifecycle.context import Desk, Folder, Ref, open_desk
from dispatcher.lifecycle.relocate import move_warnings
from dispatcher.lifecycle.reports import Dispatch, report, report_claim, worktree_statuses
from dispatcher.store import markers
from dispatcher.store.ledger import State
from dispatcher.store.markers import Marker
from dispatcher.turns.recorder import Closed, Tracker
from dispatcher.workspace.status import Status, status_if_readable


def unsent(desk: Desk, marker: Marker) -> Dispatch:
    """A claim that has no turn yet."""
    detail = (
        "being sent"
        if desk.is_held(marker.id) and not desk.lost_turns_of(marker)
        else desk.why_no_turn(marker)
    )
    return report_claim(desk.repo, marker, State.STALLED, detail)


def describe(desk: Desk, tracker: Tracker, now: Status | None = None) -> Dispatch:
    if not tracker.latest():
        return unsent(desk, tracker.marker)
    turn = tracker.ensure_watcher(tracker.refresh())
    if not (tracker.verified or now):
        now = status_if_readable(Path(tracker.marker.worktree))
    return report(tracker, turn, now)._replace(warnings=move_warnings(desk.repo, tracker.marker))


def status(dispatch: Ref, *, cwd: Folder = None) -> Dispatch:
    with open_desk(cwd) as desk:
        return describe(desk, desk.track(dispatch))


def status_all(*, cwd: Folder = None) -> list[Dispatch]:
    with open_desk(cwd) as desk:
        live, found = markers.live(desk.repo), []
        for marker, now in zip(live, worktree_statuses(live), strict=True):
            with contextlib.suppress(Closed):
                found.append(describe(desk, Tracker(desk.repo, desk.ledger, marker), now))
        return found
