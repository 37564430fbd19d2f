"""Work that would go with a worktree: finding it, and saving it to refs."""

import os
import re
import time
from collections.abc import Iterator
from pathlib import Path

from dispatcher import work
from dispatcher.fence import linked_worktrees
from dispatcher.git import Repo, git, git_maybe, git_text
from dispatcher.store.files import state_folder
from dispatcher.worktrees import is_checkout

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
    tips = [f"worktrees/{name}/HEAD"]
    if left_behind:
        moves = git_maybe(repo.main, "log", "--walk-reflogs", "--format=%gs", *tips, "--") or ""
        tips += re.findall(r"(?m)^checkout: moving from ([0-9a-f]{40,}) to ", moves)
    held = ("--not", "--branches", "--tags", "--remotes", "HEAD", *filter(None, [given]))
    return git_text(repo.main, "rev-list", "--ignore-missing", *tips, *held, "--").split()


def nested_checkouts(worktree: Path) -> Iterator[Path]:
    """Submodules and untracked repositories, whose objects go when the worktree does."""
    staged = git_text(worktree, "ls-files", "-z", "--stage").split("\0")
    paths = [entry.split("\t", 1)[1] for entry in staged if entry.startswith("160000 ")]
    for path in dict.fromkeys([*paths, *work.status(worktree).changed]):
        if (worktree / path / ".git").exists() and not (worktree / path).is_symlink():
            yield worktree / path
            yield from nested_checkouts(worktree / path)


def unpushed(checkout: Path) -> list[str]:
    return git_text(checkout, "rev-list", "--all", "--not", "--remotes", "--tags", "--").split()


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
        if (commits := unpushed(checkout)) or work.status(checkout).changed:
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
        paths = [path for path in (*now.changed, *also) if checkout / path not in nested]
        files = b"".join(os.fsencode(path) + b"\0" for path in paths)
        git(checkout, "update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=files, env=env)
        tree = git_text(checkout, "write-tree", env=env)
    finally:
        index.unlink(missing_ok=True)
    return commit(tree, [*parents, *([commit(staged, parents)] if staged else []), *_tips(checkout, loose)])
