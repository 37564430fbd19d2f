"""Commits that would go with a worktree. Of a reflog only the positions are read, never the text."""

import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from dispatcher.system.git import Repo
from dispatcher.workspace.gitdirs import GitDir

# The refs that keep a commit for its owner. Ours, under refs/dispatch-ticket/, are not among them.
HOLDERS = ("--branches", "--tags", "--remotes")


@dataclass(frozen=True)
class Strays:
    every: list[str] = field(default_factory=list)  # All are saved.
    # Those worth a refusal: not the drafts that an amend, a rebase or a reset leaves.
    work: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Commit:
    id: str
    authored: str  # By whom and when. An amend or a rebase keeps this.
    subject: str
    files: frozenset[str]

    def is_version_of(self, other: "_Commit") -> bool:
        is_alike = self.subject == other.subject or bool(self.files & other.files)
        return self.authored == other.authored and is_alike


def at_head(repo: Repo, git_dir: GitDir) -> list[str]:
    """Return the commits that only a worktree's HEAD and its unfinished operations hold."""
    return _reachable(GitDir(repo.common_dir), _current_tips(git_dir), ["HEAD"], HOLDERS)


def of_worktree(repo: Repo, git_dir: GitDir, given: Collection[str], own_branch: str | None) -> Strays:
    """Return the commits that only this worktree reaches. `own_branch` is one that goes with it."""
    shared = GitDir(repo.common_dir)
    held = ["HEAD", *given]
    current = _current_tips(git_dir)
    visited = _visited(git_dir)
    tips = [*current, *visited]
    if not _reachable(shared, tips, held, HOLDERS):
        return Strays()
    # A branch's own log outlasts the worktree, and keeps what was amended or rebased there.
    leaving = [f"--exclude={own_branch}"] if own_branch else []
    logged = shared.ids("rev-list", "--walk-reflogs", *leaving, "--branches")
    in_use = _reachable(shared, current, held, HOLDERS)
    every = [*in_use, *_reachable(shared, visited, [*held, *logged], HOLDERS)]
    work = [*in_use, *_left_behind(shared, visited, [*held, *current], HOLDERS)]
    return Strays(list(dict.fromkeys(every)), work)


def of_nested(git_dir: GitDir, given: Collection[str]) -> Strays:
    """Return the commits of a submodule or a nested repository that none of its remotes is known to have."""
    remotes = ("--remotes",)
    held = [*given, *git_dir.ids_in("shallow")]
    current = _current_tips(git_dir)
    current += git_dir.ids("rev-parse", "--branches")
    current += git_dir.ids("rev-list", "--walk-reflogs", "refs/stash")
    visited = _visited(git_dir)
    every = _reachable(git_dir, [*current, *visited, *all_tips(git_dir)], held, remotes)
    if not every:
        return Strays()
    held += git_dir.ids_in("FETCH_HEAD")
    in_use = _reachable(git_dir, current, held, remotes)
    return Strays(every, [*in_use, *_left_behind(git_dir, visited, [*held, *current], remotes)])


def all_tips(git_dir: GitDir) -> list[str]:
    """Return the commits that a repository's refs and their logs name."""
    return git_dir.run("rev-list", "--no-walk", "--all", "--reflog").split()


def _current_tips(git_dir: GitDir) -> list[str]:
    """Return HEAD, the checkout's private refs, and the edits that a rebase or a merge has put aside."""
    tips = git_dir.ids("rev-list", "--no-walk", "--ignore-missing", "HEAD", "MERGE_AUTOSTASH", "--")
    tips += git_dir.ids("for-each-ref", "--format=%(objectname)", "refs/worktree")
    return tips + git_dir.ids_in("HEAD", "MERGE_AUTOSTASH", "rebase-*/autostash")


def _visited(git_dir: GitDir) -> list[str]:
    # The file is there when git cannot read the folder, and missing when refs are kept in a reftable.
    return git_dir.ids_in("logs/HEAD") or git_dir.ids("rev-list", "--walk-reflogs", "HEAD")


def _revisions(tips: Iterable[str], held: Iterable[str] = ()) -> bytes:
    lines = [*tips, *(f"^{commit}" for commit in held)]
    return os.fsencode("".join(f"{line}\n" for line in dict.fromkeys(lines)))


def _reachable(git_dir: GitDir, tips: list[str], held: list[str], holders: tuple[str, ...]) -> list[str]:
    asked = _revisions(tips, held)
    return git_dir.run("rev-list", "--ignore-missing", "--stdin", "--not", *holders, stdin=asked).split()


def _left_behind(git_dir: GitDir, visited: list[str], held: list[str], holders: tuple[str, ...]) -> list[str]:
    """Return the commits that were made on no branch, and of which no branch has had a version."""
    logged = git_dir.ids("rev-list", "--walk-reflogs", "--branches")
    loose = _reachable(git_dir, visited, [*held, *logged], holders)
    if not loose:
        return []
    # An ancestor of a commit is no version of it.
    successors = _reachable(git_dir, visited, loose, ())
    others = _describe(git_dir, set(visited) & set(successors))
    return [
        commit.id
        for commit in _describe(git_dir, loose)
        if not any(commit.is_version_of(other) for other in others)
    ]


def _describe(git_dir: GitDir, commits: Collection[str]) -> list[_Commit]:
    if not commits:
        return []
    options = ("--no-walk", "--ignore-missing", "--stdin", "--name-only", "--no-show-signature")
    listing = git_dir.run("log", *options, "--format=%x00%H%n%ae %at%n%s", stdin=_revisions(commits))
    described = []
    for record in listing.split("\0")[1:]:
        commit, authored, subject, *files = record.split("\n")
        described.append(_Commit(commit, authored, subject, frozenset(files) - {""}))
    return described
