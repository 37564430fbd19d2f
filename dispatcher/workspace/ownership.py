"""Which changes in a worktree are the agent's own. docs/snapshots.md has the reasoning.

A file is the agent's change if it differs from the fork, and other people's changes do not explain that.
"""

import os
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from dispatcher.workspace import snapshots, trees
from dispatcher.workspace.baseline import Baseline, Given
from dispatcher.workspace.branches import LOCAL
from dispatcher.workspace.commits import Commit
from dispatcher.workspace.history import History, Place
from dispatcher.workspace.snapshots import Snapshot
from dispatcher.workspace.trees import ABSENT, Change, Version

_MOST_MERGES_TRIED = 10  # For one file, to tell whether someone's commit was applied to it.


@dataclass(frozen=True)
class Layer:
    """The verdict on one set of files: those on disk, or those of HEAD. Each change is from the fork."""

    own: dict[str, Change] = field(default_factory=dict)
    # A given change that conflicts with the target's: whatever the agent made of the two is right.
    adapted: dict[str, Change] = field(default_factory=dict)


@dataclass(frozen=True)
class OwnCommit:
    id: str
    likeness: str
    committed_at: int


@dataclass(frozen=True)
class Work:
    """What the agent has done since the send, as of one snapshot."""

    snapshot: Snapshot
    files: Layer
    committed: Layer
    commits: list[OwnCommit]  # Newest first, without merges.
    uncommitted: list[str]
    branches: list[str]  # Every local branch.
    is_ahead: bool = False  # HEAD has a commit that the target lacks, whoever made it.

    @property
    def changes(self) -> dict[str, Change]:
        """The agent's changes, committed or not. A file that it changed back is not among them."""
        return self.committed.own | self.files.own


def judge(place: Place, baseline: Baseline, snapshot: Snapshot) -> Work:
    history = History(place, baseline, snapshot.head)
    committed_changes = trees.diff(place.worktree, history.fork, snapshot.committed)
    file_changes = committed_changes
    if snapshot.files != snapshot.committed:
        file_changes = trees.diff(place.worktree, history.fork, snapshot.files)
    beyond_git = {path: Change(ABSENT, now) for path, now in (snapshot.unstored | snapshot.ignored).items()}
    uncommitted = snapshots.uncommitted(place.worktree, snapshot)

    theirs = history.theirs({*committed_changes, *file_changes}) if committed_changes or file_changes else []
    judging = _Judging(place.worktree, baseline, history, theirs)
    committed = judging.layer(committed_changes, baseline.committed)
    files = judging.layer(file_changes | beyond_git, baseline.files)
    for path in list(files.own):
        if judging.is_harmless(path, files.own[path], is_uncommitted=path in uncommitted):
            del files.own[path]
    touched = {*files.own, *files.adapted, *committed.own}
    return Work(
        snapshot=snapshot,
        files=files,
        committed=committed,
        commits=_own_commits(history, baseline, theirs, committed),
        uncommitted=sorted(uncommitted & touched),
        is_ahead=history.is_ahead,
        branches=[ref.removeprefix(LOCAL) for ref in history.branches if ref.startswith(LOCAL)],
    )


class _Judging:
    def __init__(self, worktree: Path, baseline: Baseline, history: History, theirs: list[Commit]) -> None:
        self._worktree = worktree
        self._baseline = baseline
        self._history = history
        self._known_own = set(baseline.own_files)
        self._their_changes: dict[str, list[Change]] = defaultdict(list)
        for commit in theirs:
            for path, change in commit.changes.items():
                self._their_changes[path].append(change)

    def layer(self, changes: dict[str, Change], givens: dict[str, Given]) -> Layer:
        givens = self._under_their_new_names(givens, changes)
        layer = Layer(own=self._undone_merges(changes.keys() | givens.keys()))
        for path, change in self._from_their_fork(changes, givens).items():
            expected: Version | None = change.old
            if given := givens.get(path):
                expected = trees.merge(self._worktree, given.base, given.version, change.old)
            if expected is None and path not in self._known_own:
                layer.adapted[path] = change
            elif not self._is_explained(path, change, expected):
                layer.own[path] = change
        return layer

    def _under_their_new_names(
        self, givens: dict[str, Given], changes: dict[str, Change]
    ) -> dict[str, Given]:
        """Git carries a change along with a file that the target renames."""
        if not givens:
            return {}
        renames = {old: new for old, new in self._history.renames.items() if old not in changes}
        moved = {renames[path]: given for path, given in givens.items() if path in renames}
        return moved | {path: given for path, given in givens.items() if path not in renames}

    def _undone_merges(self, judged: set[str]) -> dict[str, Change]:
        """Return the files that a merged branch changed, and that are back at what the fork holds."""
        brought = self._history.merged_changes
        at_fork = trees.versions(self._worktree, self._history.fork, brought.keys() - judged)
        undone = [path for path, version in at_fork.items() if version == brought[path].old]
        return {path: Change(brought[path].new, brought[path].old) for path in undone}

    def _from_their_fork(self, changes: dict[str, Change], givens: dict[str, Given]) -> dict[str, Change]:
        """Return every file to be judged, compared with the fork as it is without the agent's commits."""
        landed = self._history.landed
        also = {*givens, *(path for commit in landed for path in commit.changes)} - changes.keys()
        unchanged = trees.versions(self._worktree, self._history.fork, also)
        found = changes | {path: Change(version, version) for path, version in unchanged.items()}
        for commit in landed:
            for path, change in commit.changes.items():
                if found[path].old == change.new:
                    found[path] = Change(change.old, found[path].new)
        return found

    def _is_explained(self, path: str, change: Change, expected: Version | None) -> bool:
        """Whether the file is as expected, or as a squash or cherry-pick of someone's commit leaves it."""
        theirs = self._their_changes.get(path, [])
        if change.new == expected or any(change.new == their.new for their in theirs):
            return True
        if expected is None:
            return False
        for their in theirs[:_MOST_MERGES_TRIED]:
            # A cherry-pick applies one commit's change, and a squash all since the fork.
            for base in {their.old, change.old}:
                if trees.merge(self._worktree, base, expected, their.new) == change.new:
                    return True
        return False

    def is_harmless(self, path: str, change: Change, is_uncommitted: bool) -> bool:
        """Whether a difference on disk is no act of the agent's, or costs nobody anything."""
        given = self._baseline.files.get(path)
        if given and given.by_setup and (change.new == change.old or not is_uncommitted):
            return True  # What `setup` made was discarded.
        if given and change.old == change.new == ABSENT and os.path.isfile(self._worktree / path):
            return True  # It is still there, and git ignores it now.
        if is_uncommitted and trees.is_submodule(change.new):
            # A rebase or a merge moves a submodule's pointer, and leaves its checkout where it was.
            at_send = trees.versions(self._worktree, self._baseline.fork, [path])[path]
            return change.new == (given.version if given else at_send)
        return False


def _own_commits(
    history: History, baseline: Baseline, theirs: list[Commit], committed: Layer
) -> list[OwnCommit]:
    new = [commit for commit in history.unclaimed if commit.id not in baseline.commits]
    others = {*baseline.commits.values(), *(commit.likeness for commit in theirs)}
    own = [commit for commit in new if others.isdisjoint({commit.likeness, history.likeness(commit)})]
    if not own:
        # Only an amended commit of someone else's can then hold the agent's changes.
        own = [commit for commit in new if commit.changes.keys() & committed.own.keys()]
    return [OwnCommit(commit.id, history.likeness(commit), commit.committed_at) for commit in own]
