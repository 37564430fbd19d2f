"""The log of errors that we did not expect. It is bounded, and only its owner can read it."""

import os
import time
import traceback
from pathlib import Path

FILE_NAME = "errors.log"
# Past this many bytes, the log takes the place of the one before it, and a new one is begun.
_LARGEST = 500_000
_LONGEST_ENTRY = 20_000


def record(state_dir: Path, doing: str, error: BaseException) -> Path:
    """Log the error's traceback, and return the log's path. This never fails."""
    return try_record(state_dir, doing, error) or state_dir / FILE_NAME


def try_record(state_dir: Path | None, doing: str, error: BaseException) -> Path | None:
    """Log the error's traceback, and return the log's path, or None if no log can be written.

    The log is in the repository's state folder. With none that can be written, it is in the user's own.
    """
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    trace = "".join(traceback.format_exception(error))[:_LONGEST_ENTRY]
    entry = f"{now} pid {os.getpid()}: {doing}\n{trace}\n"
    # With no parents: a repository that has moved must not be made again at its old path.
    if state_dir and _append(state_dir, entry, make_parents=False):
        return state_dir / FILE_NAME
    users_folder = _users_folder()
    if users_folder.is_absolute() and _append(users_folder, entry, make_parents=True):
        return users_folder / FILE_NAME
    return None


def _users_folder() -> Path:
    state_home = os.environ.get("XDG_STATE_HOME", "")
    if not os.path.isabs(state_home):
        state_home = os.path.expanduser("~/.local/state")
    return Path(state_home, "dispatch-ticket")


def _append(folder: Path, entry: str, make_parents: bool) -> bool:
    """Add an entry to the log in `folder`, and return whether that could be done."""
    path = folder / FILE_NAME
    try:
        folder.mkdir(mode=0o700, parents=make_parents, exist_ok=True)
        if path.exists() and path.stat().st_size > _LARGEST:
            path.replace(folder / f"{FILE_NAME}.1")
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "ab") as log:
            log.write(entry.encode(errors="replace"))
    except OSError:
        return False
    return True
