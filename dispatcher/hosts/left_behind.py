"""What a host's commits only point to, and so did not bring home: submodules' commits and LFS files."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from dispatcher.system.git import Repo, git, git_maybe
from dispatcher.workspace import trees

_LARGEST_LFS_POINTER = 1024
# As `git cat-file --batch` prints one: a line with its path, and then its content.
_LFS_POINTER = re.compile(
    rb"^blob (?P<path>.+)\nversion https://git-lfs\.github\.com/spec/v1\n"
    rb"(?:ext-.+\n)*oid sha256:(?P<id>[0-9a-f]{64})$",
    re.MULTILINE,
)


def submodules(repo: Repo, tip: str, ours: Sequence[str]) -> list[str]:
    """Return the submodules that `tip` pins to a commit which neither one of `ours` nor our checkout has."""
    changes = [trees.diff(repo.main, commit, tip) for commit in ours]
    return [
        path
        for path, change in changes[0].items()
        if trees.is_submodule(change.new)
        and all(path in others for others in changes)
        and not _holds(repo.main / path, trees.object_of(change.new))
    ]


def _holds(checkout: Path, commit: str) -> bool:
    """Whether a ref there leads to the commit. git deletes one that was only fetched."""
    if not (checkout / ".git").exists():
        return False
    return git_maybe(checkout, "rev-list", "-n1", commit, "--not", "--all") == ""


def lfs_files(repo: Repo, tip: str, ours: Sequence[str]) -> list[str]:
    """Return the LFS files whose content we lack, of the commits that `tip` has and `ours` have not."""
    only_small = f"--filter=blob:limit={_LARGEST_LFS_POINTER}"
    objects = git(repo.main, "rev-list", "--objects", only_small, tip, "--not", *ours, "--")
    contents = git(repo.main, "cat-file", "--batch=%(objecttype) %(rest)", stdin=objects)
    store = repo.common_dir / (git_maybe(repo.main, "config", "lfs.storage") or "lfs") / "objects"
    missing = set()
    for pointer in _LFS_POINTER.finditer(contents):
        name = pointer["id"].decode()
        if not (store / name[:2] / name[2:4] / name).is_file():
            missing.add(os.fsdecode(pointer["path"]))
    return sorted(missing)
