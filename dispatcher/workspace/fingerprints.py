"""Telling whether a file has changed, without keeping its content."""

import contextlib
import os
import stat
from pathlib import Path

from dispatcher.system.hashing import sha256_of_file


def fingerprint(file: Path) -> str | None:
    """Return a text that changes with the file's content, or None if that cannot be read."""
    if not os.path.lexists(file):
        return "deleted"
    with contextlib.suppress(OSError):
        mode = file.lstat().st_mode
        if stat.S_ISLNK(mode):
            return f"link {os.readlink(file)}"
        if stat.S_ISREG(mode):
            with file.open("rb") as content:
                return f"{mode & stat.S_IXUSR:o} {sha256_of_file(content)}"
    return None
