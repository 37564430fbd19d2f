"""Keeping a worktree that lies inside the main checkout out of that checkout's `git status`."""

import contextlib
import os
import re
from pathlib import Path

from dispatcher.system.files import write_whole
from dispatcher.system.git import Repo, git_maybe

_IGNORE_ALL = b"# Worktrees of dispatch-ticket.\n*\n"


def hide(repo: Repo, worktree: Path) -> None:
    """Hide it with an ignore file in a folder that we make, or else with a line in git's `info/exclude`."""
    if not worktree.is_relative_to(repo.main) or _is_our_folder(worktree.parent):
        return
    if git_maybe(repo.main, "check-ignore", "--", f"{worktree}/"):
        return
    if not worktree.parent.exists():
        worktree.parent.mkdir(parents=True)
        write_whole(worktree.parent / ".gitignore", _IGNORE_ALL, 0o666)
        return
    (repo.common_dir / "info").mkdir(exist_ok=True)
    with (repo.common_dir / "info/exclude").open("ab") as exclude:
        exclude.write(_exclusion(repo, worktree))


def unhide(repo: Repo, worktree: Path) -> None:
    """Undo `hide`, for a worktree that is gone."""
    if not worktree.is_relative_to(repo.main):
        return
    with contextlib.suppress(OSError):
        _remove_exclusion(repo, worktree)
    with contextlib.suppress(OSError):
        _remove_our_folder_if_empty(repo, worktree.parent)


def _exclusion(repo: Repo, worktree: Path) -> bytes:
    literal = re.sub(r"[\\*?\[ ]", r"\\\g<0>", str(worktree.relative_to(repo.main)))
    return os.fsencode(f"\n# dispatch-ticket\n/{literal}/\n")


def _remove_exclusion(repo: Repo, worktree: Path) -> None:
    exclude = (repo.common_dir / "info/exclude").resolve()
    lines = exclude.read_bytes()
    exclusion = _exclusion(repo, worktree)
    if exclusion in lines:
        write_whole(exclude, lines.replace(exclusion, b""), exclude.stat().st_mode)


def _is_our_folder(folder: Path) -> bool:
    try:
        return (folder / ".gitignore").read_bytes() == _IGNORE_ALL
    except OSError:
        return False


def _remove_our_folder_if_empty(repo: Repo, folder: Path) -> None:
    if os.listdir(folder) != [".gitignore"] or not _is_our_folder(folder):
        return
    (folder / ".gitignore").unlink()
    folder.rmdir()
    if folder.parent == repo.main / ".dispatch":
        folder.parent.rmdir()
