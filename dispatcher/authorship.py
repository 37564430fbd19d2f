"""Which commits and changes in a worktree are the agent's own, and which a rebase or merge brought in."""

import os
from pathlib import Path

from dispatcher import work
from dispatcher.git import git_maybe, git_text

_NAMES = ("-z", "--name-only", "--no-renames")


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

    log = git_maybe(worktree, "log", "--walk-reflogs", "--format=%H %gs", "HEAD", "--") or ""
    if moves := [line.split(" ", 1) for line in log.split("\n") if " " in line]:
        made = {commit for commit, move in moves if _makes_commit(move)}
        return {commit: parents for commit, parents in walk().items() if commit in made}
    # With the reflog off, all that is known of other people's work is where Base stands now.
    tip = base and base not in ("HEAD", now.branch) and _resolve(worktree, base)
    return walk("--first-parent", *([f"^{tip}"] if tip else []))


def _makes_commit(move: str) -> bool:
    """Whether a reflog entry is of a new commit, not of HEAD moving to one that existed."""
    action, _, rest = move.partition(": ")
    moved = action.startswith(("checkout", "reset", "branch", "Branch", "clone", "merge")) or not action
    return not (
        moved
        or action.endswith(("(start)", "(finish)", "(abort)", "(reset)"))
        or rest.lower() == "fast-forward"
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


def _changed_on_both_sides(checkout: Path, ours: str, theirs: str) -> set[str]:
    """Merging has to change these, whoever owns them."""
    fork = git_maybe(checkout, "merge-base", ours, theirs)
    return _differing(checkout, fork, ours) & _differing(checkout, fork, theirs) if fork else set()


def _committed(worktree: Path, start: str, made: dict[str, list[str]]) -> set[str]:
    paths: set[str] = set()
    if commits := [commit for commit, parents in made.items() if len(parents) < 2]:
        paths = _touched(worktree, commits)
        for fork in made[commits[-1]]:
            paths &= _differing(worktree, fork, "HEAD")
            # An amend or a squash repeats the changes of commits that were there at the start.
            if fork != start and git_maybe(worktree, "merge-base", "--is-ancestor", start, "HEAD") is None:
                paths &= _differing(worktree, start, "HEAD")
    for merge, (ours, theirs) in ((commit, parents) for commit, parents in made.items() if len(parents) == 2):
        if edits := _touched(worktree, [merge]):
            paths |= (edits - _changed_on_both_sides(worktree, ours, theirs)) & _differing(
                worktree, ours, "HEAD"
            )
        if theirs not in made:
            paths &= _differing(worktree, theirs, "HEAD")
    return paths


def _uncommitted(worktree: Path, now: work.Status) -> set[str]:
    if not now.changed or not (merging := _resolve(worktree, "MERGE_HEAD")):
        return set(now.changed)
    brought_in = _differing(worktree, "HEAD", merging) - _differing(worktree, merging)
    return set(now.changed) - brought_in - _changed_on_both_sides(worktree, "HEAD", merging)


def own_changes(worktree: Path, start: work.Baseline, now: work.Status, base: str | None) -> list[str]:
    """Files that the agent has changed, committed or not. One that it changed back is not among them."""
    committed = _committed(worktree, start.head or "", _made_here(worktree, start.head, now, base))
    return work.since(worktree, start, committed | _uncommitted(worktree, now) | set(start.changed))


def in_submodule(worktree: Path, start: work.Baseline, path: str) -> list[str]:
    """The files that differ from the start inside `path`, if that is a submodule and they can be told."""
    inner = worktree / path
    was = start.head and os.path.exists(inner / ".git") and _resolve(worktree, f"{start.head}:{path}")
    if not was or not _resolve(inner, f"{was}^{{commit}}"):
        return []
    return [
        f"{path}/{name}" for name in sorted(_differing(inner, was, "HEAD") | {*work.status(inner).changed})
    ]
