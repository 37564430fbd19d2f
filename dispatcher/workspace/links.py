"""The files by which a worktree and its repository name each other, mended after a move."""

import os
from pathlib import Path

from dispatcher.system.files import write_whole
from dispatcher.system.git import Repo, git_maybe

_PATHS = r"^submodule\..*\.path$"
# `git config --file` fails in a checkout whose links are broken.
_NO_CHECKOUT = Path("/")


def git_dir_of(repo: Repo, folder: Path) -> Path | None:
    """Return where the folder's `.git` file points, if this repository has a worktree of that name."""
    try:
        link = os.fsdecode((folder / ".git").read_bytes())
    except OSError:
        return None
    git_dir = Path(os.path.normpath(folder / link.removeprefix("gitdir: ").removesuffix("\n")))
    is_known = git_dir.parent.name == "worktrees" and (repo.common_dir / "worktrees" / git_dir.name).is_dir()
    return git_dir if is_known else None


def relink(repo: Repo, worktree: Path) -> None:
    """Point a worktree and its folder in `.git` at each other again.

    `git worktree repair` would also rewrite every other worktree that it finds at a recorded path.
    """
    old_git_dir = git_dir_of(repo, worktree)
    if not old_git_dir:
        return
    is_anothers = old_git_dir.exists() and not old_git_dir.parents[1].samefile(repo.common_dir)
    if is_anothers and not worktree.is_relative_to(repo.main):
        return
    git_dir = repo.common_dir / "worktrees" / old_git_dir.name
    _relink_submodules(worktree, git_dir)
    write_whole(git_dir / "gitdir", os.fsencode(f"{worktree / '.git'}\n"), 0o666)
    _write_git_file(worktree, git_dir)


def _relink_submodules(checkout: Path, git_dir: Path) -> None:
    """Their links are relative, and break if the repository moved without this checkout."""
    if not (git_dir / "modules").is_dir():
        return
    paths = git_maybe(
        _NO_CHECKOUT, "config", "-z", "--file", str(checkout / ".gitmodules"), "--get-regexp", _PATHS
    )
    for entry in (paths or "").split("\0")[:-1]:
        key, _, path = entry.partition("\n")
        name = key.removeprefix("submodule.").removesuffix(".path")
        submodule = (checkout / path).resolve()
        module_dir = (git_dir / "modules" / name).resolve()
        if not (submodule.is_relative_to(checkout) and module_dir.is_relative_to(git_dir)):
            continue
        if (submodule / ".git").is_file() and module_dir.is_dir():
            config = str(module_dir / "config")
            git_maybe(
                _NO_CHECKOUT,
                "config",
                "--file",
                config,
                "core.worktree",
                os.path.relpath(submodule, module_dir),
            )
            _write_git_file(submodule, Path(os.path.relpath(module_dir, submodule)))
            _relink_submodules(submodule, module_dir)


def _write_git_file(checkout: Path, git_dir: Path) -> None:
    write_whole(checkout / ".git", os.fsencode(f"gitdir: {git_dir}\n"), 0o666)
