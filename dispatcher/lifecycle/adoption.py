"""Taking over a dispatch that was launched before there were snapshots, with a marker in format 1.

Each step can be repeated, and the new marker is written last: so after a kill, the next look starts again.
"""

import contextlib
import os
import stat
import zlib
from dataclasses import dataclass, field, replace
from pathlib import Path

from dispatcher.checks.worklog import Start, WorkLog
from dispatcher.lifecycle import watchers
from dispatcher.lifecycle.fence_config import write_fence_config
from dispatcher.model.errors import BadInput
from dispatcher.model.states import State
from dispatcher.model.turn import Turn
from dispatcher.store import codec, markers
from dispatcher.store.ledger import Ledger
from dispatcher.store.locks import locked
from dispatcher.store.markers import Marker
from dispatcher.system.git import Repo
from dispatcher.turns.recorder import TurnRecorder
from dispatcher.workspace import handover, ownership, snapshots, trees
from dispatcher.workspace.baseline import Baseline
from dispatcher.workspace.branches import find_target
from dispatcher.workspace.ownership import Work
from dispatcher.workspace.snapshots import Snapshot
from dispatcher.workspace.status import read_status

_HASHED_BYTES = 1_000_000


@dataclass(frozen=True)
class _OldBaseline:
    """What version 1 noted at the send, and again at each `say` that followed a `done`."""

    head: str | None
    changed: dict[str, str] = field(default_factory=dict)  # Each uncommitted file's fingerprint.
    branch: str | None = None


def adopt(repo: Repo, ledger: Ledger, dispatch_id: str) -> None:
    """Give the dispatch's latest turn its snapshots, and end its old watcher."""
    with locked(repo, "adoption"):
        marker = markers.find(repo, dispatch_id)
        if not marker or not marker.needs_adoption:
            return
        if turn := ledger.turns.latest(marker.token):
            watchers.stop(turn)  # It runs the old code, and would judge the turn in the old way.
            _take_over(TurnRecorder(repo, ledger, marker))
            marker.needs_adoption = False
            markers.save(repo, marker)


def _take_over(recorder: TurnRecorder) -> None:
    repo, ledger, marker = recorder.repo, recorder.ledger, recorder.marker
    turn = recorder.latest()
    assert turn
    with contextlib.suppress(BadInput):  # Its Base may be no more.
        marker.target = find_target(repo.main, marker.base, marker.base_commit)
    worklog = WorkLog(repo, ledger, marker)
    first = codec.decode(ledger.turns.version_1_baseline(turn.token, 1), _OldBaseline)
    latest = codec.decode(ledger.turns.version_1_baseline(turn.token, turn.number), _OldBaseline)
    was_reported = ledger.turns.version_1_was_reported(turn)
    # If this fails, the turn has no snapshot, and so is never called done.
    with contextlib.suppress(BadInput, OSError):
        start = _start(repo, worklog, marker, first, latest)
        worklog.put_start(turn, start)
        if turn.state is State.DONE and was_reported:
            worklog.put_end(turn, _as_it_ended(worklog, marker, start.baseline))
    if turn.state is State.INCOMPLETE or not was_reported:
        recorder.amend(turn.number, _judge_again)
    with contextlib.suppress(FileNotFoundError):
        write_fence_config(repo, marker, turn)


def _judge_again(turn: Turn) -> None:
    turn.announced = ""
    if turn.state in (State.DONE, State.INCOMPLETE):
        turn.progress.verdict = None


def _start(repo: Repo, worklog: WorkLog, marker: Marker, first: _OldBaseline, latest: _OldBaseline) -> Start:
    # In the main checkout, since the worktree may have been deleted.
    place = replace(worklog.place(), worktree=repo.main)
    at_send = handover.first_baseline(place, _snapshot(repo, first), is_set_up=False)
    snapshot = _snapshot(repo, latest)
    # What the agent had changed by then was verified already. Its commits still count.
    since_done = handover.first_baseline(place, snapshot, is_set_up=False)
    baseline = replace(since_done, sent_at=0, commits=at_send.commits)
    if Path(marker.worktree, ".git").exists():
        baseline = _with_untouched_files(worklog, marker, baseline, first, latest)
    return Start(snapshot, baseline, tally=None)


def _snapshot(repo: Repo, old: _OldBaseline) -> Snapshot:
    if old.head:
        return snapshots.of_commit(old.head, old.branch)
    nothing = trees.empty_tree(repo.main)
    return Snapshot(None, old.branch, committed=nothing, files=nothing)


def _with_untouched_files(
    worklog: WorkLog, marker: Marker, baseline: Baseline, first: _OldBaseline, latest: _OldBaseline
) -> Baseline:
    """Return the baseline with each uncommitted file as given that still has its old fingerprint."""
    worktree = Path(marker.worktree)
    now = worklog.take_snapshot(read_status(worktree))
    candidates = handover.with_uncommitted(worktree, baseline, baseline.fork, now, by_setup=False).files
    files = dict(baseline.files)
    for path, noted in latest.changed.items():
        if path in candidates and _still_matches(worktree / path, noted):
            by_setup = marker.created.worktree and first.changed.get(path) == noted
            files[path] = replace(candidates[path], by_setup=by_setup)
    return replace(baseline, files=files)


def _still_matches(path: Path, fingerprint: str) -> bool:
    if not os.path.lexists(path):
        return fingerprint == "missing"
    facts = path.lstat()
    if stat.S_ISDIR(facts.st_mode):
        # A nested repository's begins with its HEAD. The files in it have fingerprints of their own.
        return fingerprint.startswith(f"{read_status(path).head} ")
    if stat.S_ISREG(facts.st_mode) and facts.st_size <= _HASHED_BYTES:
        return fingerprint == f"{facts.st_mode:o} {facts.st_size} {zlib.crc32(path.read_bytes()):x}"
    return fingerprint == f"{facts.st_mode:o} {facts.st_size} {facts.st_mtime_ns}"


def _as_it_ended(worklog: WorkLog, marker: Marker, baseline: Baseline) -> Work:
    """Return the work of a turn that was done. Whatever lies outside its footprint has come since."""
    snapshot = worklog.take_snapshot(read_status(marker.worktree_path))
    work = ownership.judge(worklog.place(), baseline, snapshot)
    outside = {path for path in work.changes if not marker.may_change(path)}
    return handover.without(work, handover.Found(files=outside, committed=outside, commits=[]))
