"""Codex's sandbox, and the folders that it must open for a commit."""

from collections.abc import Sequence
from enum import Enum, auto
from pathlib import Path

from dispatcher.runtimes.codex import settings
from dispatcher.runtimes.options import values_of
from dispatcher.system.git import git_text

_ROOTS = "sandbox_workspace_write.writable_roots"


class Sandbox(Enum):
    NONE = auto()
    WORKSPACE = auto()  # Commands may write in the worktree. It is the default in a trusted folder.
    READ_ONLY = auto()


def in_effect(args: Sequence[str], folder: Path) -> Sandbox:
    """Return the sandbox of a Codex that we start in `folder`."""
    if "--dangerously-bypass-approvals-and-sandbox" in args or "--yolo" in args:
        return Sandbox.NONE
    mode = _chosen_mode(args, folder)
    if mode in ("danger-full-access", ":danger-full-access"):
        return Sandbox.NONE
    if mode in ("read-only", ":read-only"):
        return Sandbox.READ_ONLY
    return Sandbox.WORKSPACE


def _chosen_mode(args: Sequence[str], folder: Path | None) -> str | None:
    if chosen := values_of(args, "--sandbox", "-s"):
        return chosen[-1]
    configured = settings.in_effect(args, folder)
    return configured.get("default_permissions") or configured.get("sandbox_mode")


def arguments_to_open(folders: Sequence[Path], args: Sequence[str], worktree: Path) -> list[str]:
    """Return what to add to `args`, so that commands may write in these folders too."""
    if _chosen_mode(args, folder=None):
        return [f"--add-dir={folder}" for folder in folders]
    # Codex is then read-only until the folder is trusted, and `--add-dir` would make it exit before it asks.
    roots = list(settings.in_effect(args, worktree).get(_ROOTS, []))
    roots += [str(folder) for folder in folders]
    return settings.as_arguments({_ROOTS: roots})


def folders_for_commits(worktree: Path) -> list[Path]:
    """Return the git folders that a commit in a linked worktree writes to.

    There are none for the main checkout: its index lies beside the repository's hooks and config,
    through which a command could leave the sandbox.
    """
    own = _git_folder(worktree, "--git-dir")
    common = _git_folder(worktree, "--git-common-dir")
    if own == common:
        return []
    shared = [common / "objects", common / "refs/heads", common / "logs/refs/heads"]
    return [folder for folder in (*shared, own) if folder.is_dir()]


def _git_folder(worktree: Path, option: str) -> Path:
    return Path(git_text(worktree, "rev-parse", "--path-format=absolute", option))
