"""A dispatch's snapshots: one as each turn starts, and one as it ends."""

import contextlib
import os
from dataclasses import dataclass, replace
from pathlib import Path

from dispatcher.model import footprint
from dispatcher.model.errors import BadInput
from dispatcher.model.states import State
from dispatcher.model.turn import Turn
from dispatcher.store.ledger import Ledger
from dispatcher.store.marker_files import live_claims
from dispatcher.store.markers import Marker
from dispatcher.store.snapshots import Moment
from dispatcher.system.git import Repo, git_text
from dispatcher.workspace import handover, ownership, snapshots, trees
from dispatcher.workspace.baseline import Baseline, Given
from dispatcher.workspace.history import History, Place
from dispatcher.workspace.ownership import Work
from dispatcher.workspace.snapshots import Snapshot
from dispatcher.workspace.status import Status, read_status, status_if_readable


@dataclass(frozen=True)
class Tally:
    commits: int = 0
    dirty: bool = False

    @classmethod
    def of(cls, work: Work) -> "Tally":
        return cls(len(work.commits), bool(work.uncommitted))


@dataclass(frozen=True)
class Start:
    snapshot: Snapshot
    baseline: Baseline
    tally: Tally | None  # As of the snapshot, if that is known.


@dataclass(frozen=True)
class End:
    work: Work
    heard_at: float  # That of the turn's progress. If the agent is heard again, this was not the end.


class WorkLog:
    def __init__(self, repo: Repo, ledger: Ledger, marker: Marker) -> None:
        self._repo = repo
        self._ledger = ledger
        self._marker = marker
        self._worktree = Path(marker.worktree)

    def start(self, turn: Turn) -> Start:
        start = self._ledger.snapshots.get(turn, Moment.START, Start)
        if start is None:
            raise BadInput(
                f"turn {turn.number} has no snapshot; `dispatch-ticket close` it, and send it again"
            )
        return start

    def _end(self, turn: Turn) -> Work | None:
        """Return the work as the turn left it, unless the agent has been heard since."""
        end = self._ledger.snapshots.get(turn, Moment.END, End)
        return end.work if end and end.heard_at == turn.progress.heard_at else None

    def _last_end(self, turn: Turn) -> Work | None:
        """Return the work as the turn left it, if it is over and that was seen."""
        has_ended = turn.state.is_over or turn.state is State.CHECKING
        return self._end(turn) if has_ended else None

    def place(self) -> Place:
        claims = live_claims(self._repo)
        claimed = {claim.branch for claim in claims if claim.branch}
        return Place(self._worktree, self._marker.branch, self._marker.target, claimed)

    def take_snapshot(self, status: Status, fork: str | None = None) -> Snapshot:
        """Take one that notes the files that the brief names, even if git ignores them."""
        choices = [choice for pattern in self._marker.footprint for choice in footprint.alternatives(pattern)]
        named = [choice for choice in choices if footprint.is_plain(choice)]
        if self._marker.output_path:
            named.append(self._marker.output_path)
        return snapshots.take(self._worktree, status, named, fork or self._marker.base_commit)

    def _judge(self, baseline: Baseline, status: Status | None = None) -> Work | None:
        """Return None if the worktree is deleted or damaged."""
        status = status or status_if_readable(self._worktree)
        if not status:
            return None
        return ownership.judge(self.place(), baseline, self.take_snapshot(status, baseline.fork))

    def first_start(self, just_checked_out: str | None = None) -> Start:
        """Return the start of turn 1. A worktree that holds only the given commit needs no look."""
        # Where case is ignored, two names of a commit may share one file.
        ignores_case = os.path.exists(self._worktree / ".GIT")
        if just_checked_out and not ignores_case:
            snapshot = snapshots.of_commit(just_checked_out, self._marker.branch)
        else:
            snapshot = self.take_snapshot(read_status(self._worktree))
        is_set_up = self._marker.created.worktree
        return Start(snapshot, handover.first_baseline(self.place(), snapshot, is_set_up), Tally())

    def next_start(self, last: Turn) -> Start:
        """Return the start of the turn after `last`. What has changed since that ended is given."""
        before = self.start(last)
        now = self._judge(before.baseline)
        if not now:
            return replace(before, tally=None)
        end = self._last_end(last)
        if not end:
            return Start(now.snapshot, before.baseline, Tally.of(now))
        found = handover.found_since(end, now)
        baseline = handover.next_baseline(before.baseline, end, now, found)
        is_as_left = now.snapshot == end.snapshot
        return Start(now.snapshot, baseline, Tally.of(now) if is_as_left else None)

    def late_start(self, last: Turn, typed_at: float) -> Start:
        """Return the start of a turn that began unseen, since a person typed it or the agent woke up."""
        before = self.start(last)
        end = self._last_end(last)
        if not end:
            return replace(before, tally=None)
        baseline = before.baseline
        with contextlib.suppress(BadInput, OSError):
            if now := self._judge(baseline):
                found = handover.found_before(self._worktree, end, now, typed_at)
                # A branch that has appeared, or been switched to, may well be the agent's doing.
                now = replace(now, branches=end.branches, snapshot=end.snapshot)
                baseline = handover.next_baseline(baseline, end, now, found)
        return Start(end.snapshot, baseline, tally=None)

    def put_start(self, turn: Turn, start: Start) -> None:
        self.keep(turn, Moment.START, start.snapshot)
        self._ledger.snapshots.put(turn, Moment.START, start)

    def put_end(self, turn: Turn, work: Work) -> None:
        """Store the work as a turn's end, unless another process has seen that end first."""
        with self._ledger.unsynced(), self._ledger.transaction():
            if self._end(turn):
                return
            self._ledger.snapshots.put(turn, Moment.END, End(work, turn.progress.heard_at))
        self.keep(turn, Moment.END, work.snapshot)

    def keep(self, turn: Turn, moment: Moment, snapshot: Snapshot) -> None:
        snapshots.keep(self._repo.main, snapshot, turn.token, f"{turn.number}-{moment}")

    def now(self, turn: Turn) -> Work | None:
        """Return the agent's work so far, or None if the worktree is deleted or damaged."""
        return self._without_later_changes(self._judge(self.start(turn).baseline), self._last_end(turn))

    def at_end(self, turn: Turn) -> Work | None:
        """Return the work of a turn that has ended. The first call takes the snapshot of its end."""
        now = self._judge(self.start(turn).baseline)
        end = self._end(turn)
        if now and not end:
            self.put_end(turn, now)
        return self._without_later_changes(now, end)

    def note_end(self, turn: Turn) -> None:
        """Take the snapshot of a turn's end, if there is none yet and the worktree can be read."""
        if not self._end(turn):
            with contextlib.suppress(BadInput, OSError):
                self.at_end(turn)

    @staticmethod
    def _without_later_changes(now: Work | None, end: Work | None) -> Work | None:
        if now and end:
            return handover.without(now, handover.found_since(end, now))
        return now

    def note_setup(self, turn: Turn) -> None:
        """Note that the worktree was made again, so that all that is uncommitted there is `setup`'s."""
        start = self.start(turn)
        snapshot = self.take_snapshot(read_status(self._worktree))
        fork = History(self.place(), start.baseline, snapshot.head).fork
        baseline = handover.with_uncommitted(self._worktree, start.baseline, fork, snapshot, by_setup=True)
        self.put_start(turn, Start(snapshot, baseline, tally=None))

    def has_changed_anything(self, turn: Turn) -> bool:
        """Whether a turn that has ended left its HEAD or its files other than it found them."""
        end = self._end(turn)
        return end is None or end.snapshot != self.start(turn).snapshot

    def last_head(self, turn: Turn) -> str | None:
        """Return the commit at which the turn's end left the worktree, if that was seen."""
        end = self._last_end(turn)
        return end.snapshot.head if end else None

    def note_made_by_checks(self, turn: Turn, unsaved_before: list[str]) -> None:
        """Note the untracked files that checks wrote. Like those of `setup`, they can be made again."""
        status = status_if_readable(self._worktree)
        made = set(status.untracked).difference(unsaved_before) if status else set()
        if not status or not made:
            return
        start = self.start(turn)
        snapshot = self.take_snapshot(status, start.baseline.fork)
        for path, version in trees.versions(self._worktree, snapshot.files, made).items():
            on_disk = snapshot.unstored.get(path, version)  # No tree holds a copy.
            start.baseline.files[path] = Given(trees.ABSENT, on_disk, by_setup=True)
        self._ledger.snapshots.put(turn, Moment.START, start)

    def recorded_tally(self, turn: Turn) -> Tally | None:
        """Return the tally of the turn's end, if that has been seen. The worktree is not looked at."""
        end = self._last_end(turn)
        return Tally.of(end) if end else None

    def tally(self, turn: Turn, status: Status | None = None) -> Tally:
        """Count the agent's commits, and tell whether the worktree has uncommitted changes."""
        status = status or status_if_readable(self._worktree)
        if not status:
            return Tally()
        start = self.start(turn)
        end = self._last_end(turn)
        last = end.snapshot if end else start.snapshot
        known = Tally.of(end) if end else start.tally
        if known and last.still_stands(status):
            return known
        work = self._without_later_changes(self._judge(start.baseline, status), end)
        return Tally.of(work) if work else Tally()

    def unsaved_files(self, turn: Turn | None) -> list[str]:
        """Return what no commit holds and could not be made again, whoever changed it."""
        status = read_status(self._worktree)
        baseline = self.start(turn).baseline if turn else None
        snapshot = snapshots.take(self._worktree, status, fork=baseline.fork if baseline else None)
        unsaved = handover.unsaved(self._worktree, baseline, snapshot)
        if status.tracked:
            staged = git_text(
                self._worktree, "diff-index", "--cached", "--name-only", "-z", snapshot.committed
            )
            unsaved |= {*staged.split("\0")[:-1]} - snapshots.uncommitted(self._worktree, snapshot)
        return sorted(unsaved)
