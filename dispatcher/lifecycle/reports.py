"""A dispatch as callers see it."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from dispatcher.checks.worklog import Tally
from dispatcher.model.errors import BadInput
from dispatcher.runtimes.base import Dialog
from dispatcher.store import markers
from dispatcher.store.ledger import State, Turn
from dispatcher.store.markers import Marker
from dispatcher.system.git import Repo
from dispatcher.turns.recorder import Tracker
from dispatcher.workspace.status import Status, status_if_readable

TIMED_OUT = 7
_EXIT_CODES = {State.DONE: 0, State.WORKING: 0, State.STALLED: 4, State.BLOCKED: 6, State.PARKED: 6}
_WENT_WRONG = 5
_MOST_URGENT_FIRST = (_WENT_WRONG, 6, 4, TIMED_OUT, 3, 2, 1, 0)


class Dispatch(NamedTuple):
    id: str
    state: State
    turn: int
    gated: bool
    pane: str | None
    runtime: str | None
    marker: str
    worktree: str
    branch: str | None
    base: str | None
    base_commit: str | None
    watcher_pid: int | None = None
    reply: str | None = None
    detail: str = ""
    commits: int = 0
    dirty: bool = False
    quiet_s: float = 0
    dialog: Dialog | None = None
    fenced: bool = False
    overridden: bool = False
    footprint: tuple[str, ...] = ()
    output_path: str | None = None
    attach: str | None = None
    warnings: tuple[str, ...] = ()
    timed_out: bool = False
    delivered: bool = False  # The turn's text has arrived whole, whatever came of it.

    @property
    def is_seated(self) -> bool:
        """Whether it has a pane: one that was rolled back, or never launched, has none."""
        return self.attach is not None

    @property
    def exit_code(self) -> int:
        """That of a `wait`."""
        return TIMED_OUT if self.timed_out else _EXIT_CODES.get(self.state, _WENT_WRONG)

    def as_json(self) -> dict[str, Any]:
        shown = ("kind", "text", "options", "several")
        return self._asdict() | {"dialog": self.dialog and {key: getattr(self.dialog, key) for key in shown}}


def worst_exit_code(codes: list[int]) -> int:
    return min(codes, key=_MOST_URGENT_FIRST.index, default=0)


def report_claim(repo: Repo, marker: Marker, state: State, detail: str) -> Dispatch:
    """All that the marker tells, which is all there is before the first turn."""
    return Dispatch(
        id=marker.id,
        state=state,
        turn=1,
        gated=True,
        pane=marker.pane and marker.pane.id,
        runtime=marker.runtime,
        marker=str(markers.path_of(repo, marker.id)),
        worktree=marker.worktree,
        branch=marker.branch,
        base=marker.base,
        base_commit=marker.base_commit,
        detail=detail,
        fenced=marker.fenced,
        overridden=marker.overridden,
        footprint=marker.footprint,
        output_path=marker.output_path,
        attach=marker.pane and marker.pane.attach_command(),
    )


def report(tracker: Tracker, turn: Turn, now: Status | None = None) -> Dispatch:
    """Of a turn that `tracker` has just refreshed. `now` is the worktree's status, if already known."""
    marker, progress = tracker.marker, tracker.seen.progress
    tally = Tally()
    if tracker.verified:
        tally = Tally.of(tracker.verified)
    # Until the model first answers, the agent has done nothing, and a large worktree is slow to ask.
    elif turn.number > 1 or progress.replied or now:
        with contextlib.suppress(BadInput, OSError):
            tally = tracker.worklog.tally(turn, now)
    return report_claim(tracker.repo, marker, turn.state, turn.detail)._replace(
        turn=turn.number,
        gated=turn.gated,
        watcher_pid=None if turn.state.is_over else turn.watcher_pid,
        reply=progress.reply,
        commits=tally.commits,
        dirty=tally.dirty,
        quiet_s=tracker.quiet_s(),
        dialog=tracker.seen.dialog,
        delivered=progress.received and not progress.fault,
    )


def worktree_statuses(live: list[Marker]) -> Iterator[Status | None]:
    """Asked of git side by side, while the caller reads the first ones."""
    worktrees = [Path(marker.worktree) for marker in live]
    if len(live) < 2:
        yield from map(status_if_readable, worktrees)
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor() as pool:
        yield from pool.map(status_if_readable, worktrees)
