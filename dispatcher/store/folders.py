"""The state folder, which all of a repository's worktrees share, and the folders below it."""

from functools import lru_cache
from pathlib import Path

from dispatcher.system.git import Repo


@lru_cache
def state_dir(repo: Repo) -> Path:
    return repo.common_dir / "dispatch-ticket"


def ensure_state_dir(repo: Repo, *parts: str) -> Path:
    """Make the state folder, or one below it, if it is missing, and return it. Only the owner can enter."""
    folder = state_dir(repo).joinpath(*parts)
    if not folder.is_dir():
        for depth in range(len(parts) + 1):
            state_dir(repo).joinpath(*parts[:depth]).mkdir(mode=0o700, exist_ok=True)
    return folder


def pane_dir(repo: Repo, name: str) -> Path:
    """Return the folder that holds a launched pane's settings, and its hooks' files."""
    return state_dir(repo).joinpath("panes", name)


def guest_dir(repo: Repo, home_token: str) -> Path:
    """Return the folder that stands in for the checkout of a dispatch which another machine has sent."""
    return state_dir(repo).joinpath("guests", home_token)


def check_logs(place: str) -> tuple[str, str]:
    """Return where, below the state folder, the logs of one worktree's checks are."""
    return "checks", place


def log_error(repo: Repo, doing: str, error: BaseException) -> Path:
    """Write an unexpected error to the repository's log, and return the log's path."""
    from dispatcher.system import error_log  # Slow to import, and seldom needed.

    return error_log.record(state_dir(repo), doing, error)
