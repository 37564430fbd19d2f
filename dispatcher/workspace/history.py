"""How a worktree's HEAD stands to other people's commits: those of the target, and of merged branches."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from dispatcher.system.git import git_maybe, is_ancestor
from dispatcher.workspace import commits, trees
from dispatcher.workspace.baseline import Baseline
from dispatcher.workspace.branches import LOCAL, REMOTE, Branch, list_branches
from dispatcher.workspace.commits import Commit, revisions
from dispatcher.workspace.trees import Change

_MOST_TARGET_COMMITS = 1000


@dataclass(frozen=True)
class Place:
    """Where a dispatch works, among the repository's branches."""

    worktree: Path
    branch: str | None
    target: str | None  # A full ref.
    claimed: Collection[str] = ()  # The branches of other dispatches.


def target_tips(place: Place, branches: dict[str, Branch]) -> list[str]:
    """Return the tips of the target and its upstream. The branch that the agent works on is no target."""
    target = branches.get(place.target or "")
    if not target:
        return []
    refs = {place.target, target.upstream} - {f"{LOCAL}{place.branch}"}
    return sorted({branches[ref].tip for ref in refs if ref in branches})


def merge_base(worktree: Path, head: str | None, tips: list[str]) -> str | None:
    if not head or not tips:
        return None
    if head in tips:
        return head
    return git_maybe(worktree, "merge-base", head, *tips)


class History:
    def __init__(self, place: Place, baseline: Baseline, head: str | None) -> None:
        self._place = place
        self._worktree = place.worktree
        self._baseline = baseline
        self._head = head
        self.branches = list_branches(place.worktree)
        self._tips = target_tips(place, self.branches)

    @cached_property
    def fork(self) -> str:
        """The commit at which HEAD parts from the target. It is never behind that of the send."""
        first = self._baseline.fork
        if self._head == first or self._tips == [first]:
            return first
        found = merge_base(self._worktree, self._head, self._tips)
        if not found or found == first:
            return first
        is_behind = is_ancestor(self._worktree, found, first)
        return first if is_behind else found

    @cached_property
    def renames(self) -> dict[str, str]:
        """The new name of each file that the target has renamed, between the send and the fork."""
        return trees.renames(self._worktree, self._baseline.fork, self.fork)

    def likeness(self, commit: Commit) -> str:
        """Return the likeness that a commit had before a rebase over the target's renames."""
        old_names = {new: old for old, new in self.renames.items()}
        changes = {old_names.get(path, path): change for path, change in commit.changes.items()}
        return replace(commit, changes=changes).likeness

    @cached_property
    def _made_here(self) -> set[str]:
        """The agent's commits, wherever they are by now.

        Files cannot tell an agent that moved the target to its commit from one that caught up with the
        target, so here alone the reflog is asked. It can only add to what is held against the agent.
        """
        logged = commits.made_in(self._worktree, self._baseline.sent_at)
        return (logged | set(self._baseline.own_commits)) - self._baseline.commits.keys()

    @cached_property
    def landed(self) -> list[Commit]:
        """The agent's commits that are in the fork, since the target has taken them."""
        if self.fork == self._baseline.fork:
            return []
        landed = self._made_here & commits.ids(self._worktree, revisions([self.fork], [self._baseline.fork]))
        if not landed:
            return []
        return commits.log(self._worktree, revisions(landed, []), "--no-walk=sorted")

    @cached_property
    def _ahead(self) -> list[Commit]:
        if not self._head or self._head == self.fork:
            return []
        return commits.log(self._worktree, revisions([self._head], [self.fork]))

    @property
    def is_ahead(self) -> bool:
        return bool(self._ahead)

    @cached_property
    def _merged(self) -> list[Commit]:
        """The commits ahead of the fork that came from someone else's branch."""
        if not self._head or not self._ahead:
            return []
        tips = self._other_peoples_tips()
        if not tips:
            return []
        only_here = commits.ids(self._worktree, revisions([self._head], [self.fork, *tips]))
        shared = {commit.id for commit in self._ahead} - only_here - self._baseline.commits.keys()
        if shared:
            shared -= self._made_here
        return [commit for commit in self._ahead if commit.id in shared]

    def _other_peoples_tips(self) -> set[str]:
        tips = {branch.tip for ref, branch in self.branches.items() if self._is_someone_elses(ref)}
        return tips - {self.fork}

    @cached_property
    def merged_changes(self) -> dict[str, Change]:
        """What the merges of other people's branches have brought, all in all."""
        found: dict[str, Change] = {}
        for commit in reversed(self._merged):
            for path, change in commit.changes.items():
                found[path] = Change(found.get(path, change).old, change.new)
        return {path: change for path, change in found.items() if change.old != change.new}

    def _is_someone_elses(self, ref: str) -> bool:
        """A local branch that appeared during a turn is the agent's own, unless a dispatch claims it."""
        own = self._place.branch
        if ref.startswith(REMOTE):
            return not ref.endswith(f"/{own}")
        name = ref.removeprefix(LOCAL)
        return name != own and (name in self._known_branches or name in self._place.claimed)

    @cached_property
    def _known_branches(self) -> set[str]:
        return set(self._baseline.branches)

    @cached_property
    def unclaimed(self) -> list[Commit]:
        """The commits of HEAD that no other branch accounts for, newest first."""
        merged = {commit.id for commit in self._merged}
        return [commit for commit in self._ahead if commit.id not in merged] + self.landed

    def theirs(self, paths: Collection[str]) -> list[Commit]:
        """Return other people's commits that the fork lacks, at least those that touch `paths`."""
        if not self._tips or self._tips == [self.fork]:
            return self._merged
        wanted = revisions(self._tips, [self.fork])
        later = commits.log(self._worktree, wanted, f"--max-count={_MOST_TARGET_COMMITS}", touching=paths)
        return self._merged + [commit for commit in later if commit.id not in self._made_here]
