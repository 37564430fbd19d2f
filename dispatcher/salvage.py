"""Work that would go with a worktree: finding it, and saving it to refs."""

import os
import re
import time
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from dispatcher import authorship, work
from dispatcher.fence import linked_worktrees
from dispatcher.git import Repo, git, git_maybe, git_text
from dispatcher.store.files import state_folder
from dispatcher.workspace.worktrees import is_checkout

_SAVER = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "dispatch-ticket"), ("EMAIL", "dispatch-ticket@localhost"))
}


def stray_commits(
    repo: Repo, worktree: Path, left_behind: bool = True, given: str | None = None
) -> list[str]:
    """Commits that only this worktree holds: at its HEAD, or `left_behind` by it, but not `given`."""
    if not (name := dict(linked_worktrees(str(repo.common_dir))).get(str(worktree))):
        return []
    head = f"worktrees/{name}/HEAD"
    tips = [head, *_autostashes(repo, name), *(_left_behind(repo.main, head) if left_behind else ())]
    held = ("--not", "--branches", "--tags", "--remotes", "HEAD", *filter(None, [given]))
    return git_text(repo.main, "rev-list", "--ignore-missing", *tips, *held, "--").split()


def _autostashes(repo: Repo, name: str) -> list[str]:
    """The edits that an unfinished rebase or merge has put aside."""
    files = (repo.common_dir / "worktrees" / name).glob("rebase-*/autostash")
    return [f"worktrees/{name}/MERGE_AUTOSTASH", *(file.read_text().strip() for file in files)]


def _left_behind(checkout: Path, head: str) -> list[str]:
    """Where a detached HEAD was left, unless it only paid a visit there."""
    moves = (git_maybe(checkout, "log", "--walk-reflogs", "--format=%gs", head, "--") or "").split("\n")
    return [
        left[1]
        for move, before in pairwise([*moves, ""])
        if (left := re.match(r"checkout: moving from ([0-9a-f]{40,}) to ", move))
        and not before.startswith("checkout: ")
    ]


def nested_checkouts(worktree: Path) -> Iterator[Path]:
    """Submodules and untracked repositories, whose objects go when the worktree does."""
    paths = [entry.path for entry in work.staged(worktree) if entry.is_submodule]
    for path in dict.fromkeys([*paths, *work.status(worktree).changed]):
        if (worktree / path / ".git").exists() and not (worktree / path).is_symlink():
            yield worktree / path
            yield from nested_checkouts(worktree / path)


def _unpushed(checkout: Path, *also_held: str) -> list[str]:
    stashes = git_text(checkout, "stash", "list", "--format=%H").split()
    tips = ("--ignore-missing", "--all", *stashes, *_left_behind(checkout, "HEAD"))
    return git_text(checkout, "rev-list", *tips, "--not", "--remotes", *also_held, "--").split()


def own_unpushed(checkout: Path) -> list[str]:
    """Not those that were fetched for a tag, or for a shallow submodule, and are on no remote branch."""
    made = authorship.made_in(checkout, "--all")
    return (
        _unpushed(checkout, "--tags") if made is None else [*filter(made.__contains__, _unpushed(checkout))]
    )


def save(repo: Repo, worktree: Path, name: str, also: list[str]) -> list[str]:
    """Put all that the worktree holds under refs, and return them. `also` are ignored files to keep."""
    safe_name = "".join(char if char.isalnum() else "-" for char in name)
    ref = f"refs/dispatch-ticket/saved/{safe_name}-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
    if not is_checkout(repo, worktree):
        tips = _tips(repo.main, stray_commits(repo, worktree))
        for number, commit in enumerate(tips, 1):
            git(repo.main, "update-ref", f"{ref}-{number}", commit)
        return [f"{ref}-{number}" for number in range(1, len(tips) + 1)]
    nested = list(nested_checkouts(worktree))
    git(repo.main, "update-ref", ref, _snapshot(repo, worktree, also, nested, stray_commits(repo, worktree)))
    refs = [ref]
    for checkout in nested:
        if (commits := [*{*own_unpushed(checkout), *_unpushed(checkout, "--tags")}]) or work.every_change(
            checkout
        ):
            refs.append(f"{ref}-nested-{len(refs)}")
            git(checkout, "update-ref", refs[-1], _snapshot(repo, checkout, [], nested, commits))
            git(
                repo.main,
                "fetch",
                "-q",
                "--no-tags",
                "--update-shallow",
                "--",
                str(checkout),
                f"{refs[-1]}:{refs[-1]}",
            )
    return refs


def _tips(checkout: Path, commits: list[str]) -> list[str]:
    return git_text(checkout, "merge-base", "--independent", *commits).split() if commits else []


def _snapshot(repo: Repo, checkout: Path, also: list[str], nested: list[Path], loose: list[str]) -> str:
    """A commit of the files as they are. Its parents are HEAD, what was staged, and the `loose` commits."""

    def commit(tree: str, parents: list[str]) -> str:
        options = [word for parent in dict.fromkeys(parents) for word in ("-p", parent)]
        return git_text(
            checkout,
            "commit-tree",
            "--no-gpg-sign",
            "-m",
            f"Saved from {checkout}",
            *options,
            tree,
            env=_SAVER,
        )

    now = work.status(checkout)
    parents = [now.head] if now.head else []
    staged = git_maybe(checkout, "write-tree")
    index = state_folder(repo) / f".index-{os.urandom(6).hex()}"
    env = {"GIT_INDEX_FILE": str(index), "GIT_LITERAL_PATHSPECS": "1"}
    try:
        git(checkout, "read-tree", staged or now.head or "--empty", env=env)
        paths = [
            path
            for path in (*now.changed, *work.overlooked(checkout), *also)
            if checkout / path not in nested
        ]
        files = b"".join(os.fsencode(path) + b"\0" for path in paths)
        git(checkout, "update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=files, env=env)
        tree = git_text(checkout, "write-tree", env=env)
    finally:
        index.unlink(missing_ok=True)
    return commit(tree, [*parents, *([commit(staged, parents)] if staged else []), *_tips(checkout, loose)])
