"""Taking over a dispatch that was launched before there were snapshots, with a marker in format 1.

Each step can be repeated, and the new marker is written last: so after a kill, the next look starts again.
"""

import contextlib
import os
import signal
import stat
import zlib
from dataclasses import dataclass, field, replace
from pathlib import Path

from dispatcher.checks.worklog import End, Start, WorkLog
from dispatcher.hooks import fence
from dispatcher.model.errors import BadInput
from dispatcher.store import codec, markers
from dispatcher.store.ledger import Ledger, State, Turn
from dispatcher.store.markers import Marker
from dispatcher.system import processes
from dispatcher.system.git import Repo
from dispatcher.system.polling import poll
from dispatcher.turns.progress import Progress
from dispatcher.workspace import handover, ownership, snapshots, trees
from dispatcher.workspace.baseline import Baseline
from dispatcher.workspace.branches import find_target
from dispatcher.workspace.snapshots import Snapshot
from dispatcher.workspace.status import read_status

_HASHED_BYTES = 1_000_000
_WATCHER_ENDS_S = 5


@dataclass(frozen=True)
class _OldBaseline:
    """What version 1 noted at the send, and again at each `say` that followed a `done`."""

    head: str | None
    changed: dict[str, str] = field(default_factory=dict)  # Each uncommitted file's fingerprint.
    branch: str | None = None


def adopt(repo: Repo, ledger: Ledger, marker: Marker, turn: Turn) -> Marker:
    """Give the latest turn its snapshots, and return the new marker. The caller holds the turns' lock."""
    _end_old_watcher(turn)
    with contextlib.suppress(BadInput):  # Its Base may be no more.
        marker = marker._replace(target=find_target(repo.main, marker.base, marker.base_commit))
    worklog = WorkLog(repo, ledger, marker)
    first = codec.decode(ledger.version_1_baseline(turn._replace(number=1)), _OldBaseline)
    latest = codec.decode(ledger.version_1_baseline(turn), _OldBaseline)
    # If that cannot be done, the turn has no snapshot, and so is never called done.
    with contextlib.suppress(BadInput, OSError):
        start = _start(repo, worklog, marker, first, latest)
        worklog.put_start(turn, start)
        _carry_verdict_over(ledger, worklog, marker, turn, start.baseline)
    return markers.write(repo, marker._replace(format=markers.FORMAT))


def _end_old_watcher(turn: Turn) -> None:
    """It runs the old code, and would judge the turn in the old way."""
    pid = turn.watcher_pid
    if pid and pid != os.getpid() and turn.token in processes.argv(pid):
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGTERM)
        poll(lambda: processes.Process.of(pid) is None, _WATCHER_ENDS_S)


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
            by_setup = "worktree" in marker.made and first.changed.get(path) == noted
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


def _carry_verdict_over(
    ledger: Ledger, worklog: WorkLog, marker: Marker, turn: Turn, baseline: Baseline
) -> None:
    """Have the turn judged again, unless a `wait` has told someone that it is done."""
    progress = Progress.load(turn.progress)
    if turn.state not in (State.DONE, State.INCOMPLETE):
        return
    if turn.state is State.INCOMPLETE or turn.reported_at != turn.changed_at:
        ledger.update(turn, progress=progress._replace(verdict=None)._asdict())
        return
    # It was within its footprint then, so whatever lies outside has been changed by someone else since.
    work = ownership.judge(
        worklog.place(), baseline, worklog.take_snapshot(read_status(Path(marker.worktree)))
    )
    allowed = marker.footprint, marker.shared_paths, marker.output_path
    outside = {path for path in work.changes if not fence.may_change(path, *allowed)}
    as_it_ended = handover.without(work, handover.Found(outside, outside, []))
    worklog.put_end(turn, End(as_it_ended, progress.heard_at))
