"""Handing a worktree to the agent as a turn starts: what it finds there is not its doing."""

import os
import time
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from dispatcher.workspace import commits, snapshots, trees
from dispatcher.workspace.baseline import Baseline, Given
from dispatcher.workspace.branches import LOCAL, list_branches
from dispatcher.workspace.history import Place, merge_base, target_tips
from dispatcher.workspace.ownership import Layer, OwnCommit, Work
from dispatcher.workspace.snapshots import Snapshot
from dispatcher.workspace.trees import ABSENT, Change

_FILE_CLOCK_S = 0.02  # File times come from a coarse clock, and may lie this far behind.


@dataclass(frozen=True)
class Found:
    """What someone else did between two turns."""

    files: set[str]
    committed: set[str]
    commits: list[OwnCommit]


def first_baseline(place: Place, snapshot: Snapshot, is_set_up: bool) -> Baseline:
    """Return the baseline of a send. If `is_set_up`, we made the worktree, and `setup` its changes."""
    worktree = place.worktree
    branches = list_branches(worktree)
    fork = merge_base(worktree, snapshot.head, target_tips(place, branches)) or snapshot.committed
    earlier = []
    if snapshot.head and snapshot.head != fork:
        earlier = commits.log(worktree, commits.revisions([snapshot.head], [fork]))
    baseline = Baseline(
        sent_at=time.time(),
        fork=fork,
        branch=snapshot.branch,
        committed=_as_given(trees.diff(worktree, fork, snapshot.committed)),
        commits={commit.id: commit.likeness for commit in earlier},
        branches=[ref.removeprefix(LOCAL) for ref in branches if ref.startswith(LOCAL)],
    )
    return with_uncommitted(worktree, baseline, fork, snapshot, by_setup=is_set_up)


def with_uncommitted(
    worktree: Path, baseline: Baseline, fork: str, snapshot: Snapshot, by_setup: bool
) -> Baseline:
    """Return the baseline with the snapshot's uncommitted changes as given, in place of any earlier ones."""
    edited = trees.diff(worktree, snapshot.committed, snapshot.files)
    at_fork = trees.versions(worktree, fork, edited)
    files = dict(baseline.committed)
    for path, change in edited.items():
        files[path] = Given(at_fork[path], change.new, by_setup)
    for path, version in (snapshot.unstored | snapshot.ignored).items():
        files[path] = Given(ABSENT, version, by_setup)
    return replace(baseline, files=files)


def found_since(end: Work, now: Work) -> Found:
    """Return what has changed since a turn's end. A file that was the agent's stays so, until restored."""
    known = {commit.likeness for commit in end.commits}
    return Found(
        files=now.files.own.keys() - end.files.own.keys(),
        committed=now.committed.own.keys() - end.committed.own.keys(),
        commits=[commit for commit in now.commits if commit.likeness not in known],
    )


def found_before(worktree: Path, end: Work, now: Work, moment: float) -> Found:
    """Return what changed between a turn's end and a later turn that a person typed at `moment`.

    Nobody was there to take a snapshot as that turn began, so the clock is all the evidence that there is.
    """
    found = found_since(end, now)
    earlier = [commit for commit in found.commits if commit.committed_at < int(moment)]
    later = [commit.id for commit in found.commits if commit not in earlier]
    committed = _touched(worktree, [commit.id for commit in earlier]) - _touched(worktree, later)
    parents = {str(parent) for path in found.files for parent in Path(path).parents[:-1]}
    new_folders = parents - trees.folders(worktree, end.snapshot.files, parents)
    files = {
        path for path in found.files if _last_change(worktree, path, new_folders) < moment - _FILE_CLOCK_S
    }
    return Found(files, found.committed & committed, earlier)


def _touched(worktree: Path, commit_ids: Collection[str]) -> set[str]:
    if not commit_ids:
        return set()
    listed = commits.log(worktree, commits.revisions(commit_ids, []), "--no-walk")
    return {path for commit in listed for path in commit.changes}


def _last_change(worktree: Path, path: str, new_folders: set[str]) -> float:
    """Return when the file was written, deleted, or moved here with its folder."""
    nearest = worktree / path
    while not os.path.lexists(nearest):
        nearest = nearest.parent
    moved_with = [worktree / parent for parent in Path(path).parents if str(parent) in new_folders]
    return max(os.lstat(place).st_ctime for place in (nearest, *moved_with) if os.path.lexists(place))


def next_baseline(baseline: Baseline, end: Work, now: Work, found: Found) -> Baseline:
    """Return the baseline of the turn after `end`, in which all that was `found` is given."""
    is_settled = not now.snapshot.unfinished
    was_switched = now.snapshot.branch != end.snapshot.branch
    return replace(
        baseline,
        branch=now.snapshot.branch if was_switched and is_settled else baseline.branch,
        files=baseline.files | _newly_given(now.files, found.files, is_settled),
        committed=baseline.committed | _newly_given(now.committed, found.committed, is_settled),
        commits=baseline.commits | {commit.id: commit.likeness for commit in found.commits},
        branches=sorted({*baseline.branches} | ({*now.branches} - {*end.branches})),
        own_files=sorted(end.changes),
        own_commits=sorted({*baseline.own_commits, *(commit.id for commit in end.commits)}),
    )


def _newly_given(layer: Layer, found: set[str], is_settled: bool) -> dict[str, Given]:
    changes = {path: layer.own[path] for path in found}
    # Once a conflict is resolved, a further change to that file is the agent's again.
    if is_settled:
        changes |= layer.adapted
    return _as_given(changes)


def _as_given(changes: dict[str, Change]) -> dict[str, Given]:
    return {path: Given(change.old, change.new) for path, change in changes.items()}


def without(work: Work, found: Found) -> Work:
    """Return the agent's work, less what someone else has done since its turn ended."""
    files = {path: change for path, change in work.files.own.items() if path not in found.files}
    committed = {path: change for path, change in work.committed.own.items() if path not in found.committed}
    return replace(
        work,
        files=replace(work.files, own=files),
        committed=replace(work.committed, own=committed),
        commits=[commit for commit in work.commits if commit not in found.commits],
    )


def unsaved(worktree: Path, baseline: Baseline | None, snapshot: Snapshot) -> set[str]:
    """Return the uncommitted files that could not be made again, whoever changed them."""
    paths = snapshots.uncommitted(worktree, snapshot)
    if not baseline:
        return paths
    now = trees.versions(worktree, snapshot.files, paths) | snapshot.unstored
    pointers = [path for path in paths if trees.is_submodule(now[path])]
    at_send = trees.versions(worktree, baseline.fork, pointers)

    def can_be_made_again(path: str) -> bool:
        given = baseline.files.get(path)
        return now[path] == at_send.get(path) or (
            given is not None and given.by_setup and given.version == now[path]
        )

    return {path for path in paths if not can_be_made_again(path)}
