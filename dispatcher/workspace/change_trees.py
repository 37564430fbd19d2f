"""Sets of changes as one git tree, which has the folders `NAME/before` and `NAME/after` for each set.

They hold only the files that changed. So one small ref keeps all of a dispatch's diffs from `git gc`.
"""

import os
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from dispatcher.system.git import git, git_maybe, git_text
from dispatcher.workspace import trees
from dispatcher.workspace.snapshots import QUIET
from dispatcher.workspace.trees import Change

REFS = "refs/dispatch-ticket/history"


def write(checkout: Path, sets: Mapping[str, Mapping[str, Change]]) -> str:
    """Return the tree of these sets, each by its name. Every version must be in git."""
    entries = []
    for name, changes in sets.items():
        for path, change in changes.items():
            if change.old:
                entries.append(f"{change.old}\t{name}/before/{path}\0")
            if change.new:
                entries.append(f"{change.new}\t{name}/after/{path}\0")
    listing = os.fsencode("".join(entries))
    with tempfile.TemporaryDirectory() as folder:
        env = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
        git(checkout, "update-index", "-z", "--index-info", stdin=listing, env=env, config=QUIET)
        return git(checkout, "write-tree", env=env, config=QUIET).decode().strip()


def side(checkout: Path, tree: str, name: str, which: str) -> str:
    """Return the tree `before` or `after` of one set. git stores no empty folder."""
    found = git_maybe(checkout, "rev-parse", "--quiet", "--verify", f"{tree}:{name}/{which}")
    return found or trees.empty_tree(checkout)


def keep(checkout: Path, token: str, tree: str) -> None:
    git(checkout, "update-ref", f"{REFS}/{token}", tree, config=QUIET)


def kept(checkout: Path, token: str) -> str | None:
    return git_text(checkout, "for-each-ref", "--format=%(objectname)", f"{REFS}/{token}") or None


def forget(checkout: Path, tokens: Iterable[str]) -> None:
    deletions = "".join(f"delete {REFS}/{token}\n" for token in tokens)
    git(checkout, "update-ref", "--stdin", stdin=deletions.encode(), config=QUIET)
