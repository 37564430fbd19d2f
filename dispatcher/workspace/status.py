"""What git says of one checkout: its HEAD, its index, and the files that differ."""

import contextlib
import os
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from dispatcher.system.git import GitError, git, git_text

SUBMODULE_MODE = "160000"

_STATUS_OPTIONS = (
    "--porcelain=v2",
    "-z",
    "--branch",
    "--no-ahead-behind",
    "--no-renames",
    "--untracked-files=all",
    "--ignore-submodules=none",
)
# For each kind of entry in `git status --porcelain=v2`, the number of fields before its path.
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}


@dataclass(frozen=True)
class Status:
    """The answer of `git status`. A nested repository is one path."""

    head: str | None = None
    branch: str | None = None
    tracked: list[str] = field(default_factory=list)  # Staged, edited, deleted or in conflict.
    untracked: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)
    # The "MODE OBJECT" of each file that was staged, and not edited since.
    staged: dict[str, str] = field(default_factory=dict)

    @property
    def changed(self) -> list[str]:
        return [*self.tracked, *self.untracked]


def read_status(checkout: Path) -> Status:
    headers: dict[str, str] = {}
    paths: dict[str, list[str]] = {kind: [] for kind in _FIELDS_BEFORE_PATH}
    staged = {}
    # Without the ceiling, git would answer for the repository around a damaged one.
    env = {"GIT_CEILING_DIRECTORIES": str(checkout.parent)}
    for entry in git_text(checkout, "status", *_STATUS_OPTIONS, env=env).split("\0"):
        kind = entry[:1]
        if kind == "#":
            _, name, value = entry.split(" ", 2)
            headers[name] = value
        elif kind in paths:
            *facts, path = entry.split(" ", _FIELDS_BEFORE_PATH[kind])
            paths[kind].append(path.removesuffix("/"))
            if kind == "1":
                _, letters, _, _, mode, _, _, object_id = facts
                if letters in ("A.", "M.", "T."):
                    staged[path] = f"{mode} {object_id}"
    head = headers["branch.oid"]
    branch = headers["branch.head"]
    return Status(
        head=None if head == "(initial)" else head,
        branch=None if branch == "(detached)" else branch,
        tracked=[*paths["1"], *paths["u"]],
        untracked=paths["?"],
        conflicts=paths["u"],
        staged=staged,
    )


def status_if_readable(checkout: Path) -> Status | None:
    """Return None if the folder is not the top of a checkout that git can read."""
    if checkout.is_symlink() or not os.path.exists(checkout / ".git"):
        return None
    with contextlib.suppress(GitError):
        return read_status(checkout)
    return None


def git_dir(checkout: Path) -> Path:
    """Return the folder in which git keeps this checkout's HEAD and index."""
    dot_git = checkout / ".git"
    if dot_git.is_dir():
        return dot_git
    return checkout / os.fsdecode(dot_git.read_bytes()).removeprefix("gitdir: ").rstrip("\r\n")


class Index:
    """The entries of a checkout's index. They are searched as bytes, since there may be 100,000."""

    def __init__(self, checkout: Path) -> None:
        # Each entry is "TAG MODE BLOB STAGE\tPATH\0".
        self._listing = b"\0" + git(checkout, "ls-files", "-z", "-v", "--stage")

    def tracks(self, path: str) -> bool:
        return b"\t" + os.fsencode(path) + b"\0" in self._listing

    def tracks_below(self, folder: str) -> bool:
        return b"\t" + os.fsencode(folder) + b"/" in self._listing

    @cached_property
    def submodules(self) -> list[str]:
        return self._paths(rb"\0. " + SUBMODULE_MODE.encode())

    @cached_property
    def overlooked(self) -> list[str]:
        """The files that `git status` was told not to look at: `assume-unchanged` and `skip-worktree`."""
        return self._paths(rb"\0[a-zS] 1[02]")

    @cached_property
    def skipped(self) -> list[str]:
        """The files that are marked `skip-worktree`, as a sparse checkout does."""
        return self._paths(rb"\0[sS] ")

    def _paths(self, start: bytes) -> list[str]:
        found = re.findall(start + rb"[^\t]*\t([^\0]*)", self._listing)
        return [os.fsdecode(path) for path in dict.fromkeys(found)]
