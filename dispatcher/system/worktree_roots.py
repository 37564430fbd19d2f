"""The folders that hold a repository's worktrees when its config names none."""

import contextlib
import os
import zlib
from pathlib import Path


def default(main: Path) -> Path:
    """Return a folder beside the checkout, or one of the user's where that cannot be written.

    Inside the checkout, its test runners and other tools would find the agents' unfinished files.
    """
    beside = _beside(main)
    place = beside if os.path.lexists(beside) else main.parent
    if place.is_dir() and os.access(place, os.W_OK):
        return beside
    return _in_data_folder(main)


def remove_if_empty(main: Path, folder: Path) -> None:
    """Remove an empty default root. One that the user chose stays."""
    if folder in (_beside(main), _in_data_folder(main).resolve()):
        with contextlib.suppress(OSError):
            folder.rmdir()


def _beside(main: Path) -> Path:
    return main.parent / f"{main.name}.worktrees"


def _in_data_folder(main: Path) -> Path:
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    # Two checkouts may have one name.
    return data / "dispatch-ticket" / "worktrees" / f"{main.name}-{zlib.crc32(bytes(main)):08x}"
