"""Which commits and changes in a worktree are the agent's own, and which a rebase or merge brought in."""

import os
from collections.abc import Collection
from pathlib import Path

from dispatcher import work
from dispatcher.git import git_maybe, git_text

_NAMES = ("-z", "--name-only", "--no-renames", "--ignore-submodules=none")


def own_commits(worktree: Path, start: str | None, now: work.Status, base: str | None) -> list[str]:
    """Commits made here since `start`, newest first, and not merges."""
    return [commit for commit, parents in _made_here(worktree, start, now, base).items() if len(parents) < 2]


def _made_here(worktree: Path, start: str | None, now: work.Status, base: str | None) -> dict[str, list[str]]:
    """Each commit with its parents, newest first."""
    if not start or not now.head or now.head == start:
        return {}

    def walk(*more: str) -> dict[str, list[str]]:
        # Rebased copies of commits that were there at the start drop out as cherry-picks.
        options = ("--topo-order", "--parents", "--right-only", "--cherry-pick", f"{start}...{now.head}")
        lines = git_text(worktree, "rev-list", *options, *more, "--").splitlines()
        return {commit: parents for commit, *parents in map(str.split, lines)}

    # The branch's log outlasts a worktree that was deleted and made again.
    made = made_in(worktree, "HEAD", *([f"refs/heads/{now.branch}"] if now.branch else []))
    if made is not None:
        return {commit: parents for commit, parents in walk().items() if commit in made}
    # With the reflog off, all that is known of other people's work is where Base stands now.
    tip = base and base not in ("HEAD", now.branch) and _resolve(worktree, base)
    return walk("--first-parent", *([f"^{tip}"] if tip else []))


def made_in(checkout: Path, *refs: str) -> set[str] | None:
    """The commits that these refs' logs saw being made; None if they keep no log."""
    log = git_maybe(checkout, "log", "--walk-reflogs", "--format=%H %gs", *refs, "--") or ""
    moves = [line.split(" ", 1) for line in log.split("\n") if " " in line]
    return {commit for commit, move in moves if _makes_commit(move)} if moves else None


def _makes_commit(move: str) -> bool:
    """Whether a reflog entry is of a new commit, not of a move to one that existed."""
    action, _, rest = move.partition(": ")
    moved = action.startswith(("checkout", "reset", "branch", "Branch", "clone", "fetch")) or not action
    return not (
        moved
        or action.endswith(("(start)", "(finish)", "(abort)", "(reset)"))
        or rest.lower().startswith(("fast-forward", "updating head"))
    )


def _resolve(checkout: Path, name: str) -> str | None:
    return git_maybe(checkout, "rev-parse", "-q", "--verify", "--end-of-options", name)


def _differing(checkout: Path, *revisions: str) -> set[str]:
    """The files that differ between two commits, or between one and the files on disk."""
    return set(git_text(checkout, "diff", *_NAMES, *revisions, "--").split("\0")) - {""}


def _touched(checkout: Path, commits: list[str]) -> set[str]:
    """The files that they change; for a merge, those that differ from every parent."""
    asked = os.fsencode("".join(f"{commit}\n" for commit in commits))
    options = ("-r", "-c", "--root", "--no-commit-id", "--stdin")
    return set(git_text(checkout, "diff-tree", *_NAMES, *options, stdin=asked).split("\0")) - {""}


def _sides(checkout: Path, ours: str, theirs: str) -> tuple[set[str], set[str]]:
    """The files that each has changed since they parted."""
    fork = git_maybe(checkout, "merge-base", ours, theirs)
    return (_differing(checkout, fork, ours), _differing(checkout, fork, theirs)) if fork else (set(), set())


def _committed(worktree: Path, start: str, made: dict[str, list[str]]) -> set[str]:
    if not made:
        return set()
    paths = _touched(worktree, [commit for commit, parents in made.items() if len(parents) < 2])
    # A file is changed back if it is as other people last left it: in a merge, or where this work began.
    own: set[str] = set()
    merged_in: set[str] = set()
    for merge, (ours, theirs) in ((commit, parents) for commit, parents in made.items() if len(parents) == 2):
        our_side, their_side = _sides(worktree, ours, theirs)
        # Merging has to change a file that both sides did, whoever owns it.
        paths |= _touched(worktree, [merge]) - (our_side & their_side)
        if theirs not in made:
            own |= (their_side - merged_in) & _differing(worktree, theirs, "HEAD")
            merged_in |= their_side
    if not (forks := [*made.values()][-1]):
        return paths
    own |= _differing(worktree, forks[0], "HEAD") - merged_in
    if forks[0] != start:
        # An amend or a squash repeats the changes of commits that were there at the start.
        earlier, theirs_since = _sides(worktree, start, forks[0])
        own -= earlier - theirs_since - merged_in - _differing(worktree, start, "HEAD")
    return paths & own


def _uncommitted(worktree: Path, start: work.Baseline, now: work.Status) -> set[str]:
    changed = {*work.uncommitted(worktree, start, now.changed)}
    if not changed or not (merging := _resolve(worktree, "MERGE_HEAD")):
        return changed
    our_side, their_side = _sides(worktree, "HEAD", merging)
    return changed - (their_side - _differing(worktree, merging)) - (our_side & their_side)


def own_changes(
    worktree: Path, start: work.Baseline, now: work.Status, base: str | None, disposable: Collection[str]
) -> list[str]:
    """Files that the agent has changed, committed or not. One that it changed back is not among them.

    Discarding a change that was there at the start counts, unless that is `disposable`.
    """
    committed = _committed(worktree, start.head or "", _made_here(worktree, start.head, now, base))
    # A submodule's pointer that is committed is a change, even if its checkout has not moved.
    pointers = {path for path in committed if os.path.exists(worktree / path / ".git")}
    touched = work.since(worktree, start, committed | (start.changed.keys() - disposable))
    return sorted({*touched, *pointers, *_uncommitted(worktree, start, now)})


def in_submodule(worktree: Path, start: work.Baseline, path: str) -> list[str]:
    """The files that differ from the start inside `path`, if that is a submodule and they can be told."""
    inner = worktree / path
    was = start.head and os.path.exists(inner / ".git") and _resolve(worktree, f"{start.head}:{path}")
    if not was or not _resolve(inner, f"{was}^{{commit}}"):
        return []
    names = _differing(inner, was, "HEAD").union(work.status(inner).changed)
    return [f"{path}/{name}" for name in names]
