"""The log of errors that we did not expect. It is bounded, and only its owner can read it."""

import contextlib
import os
import time
import traceback
from pathlib import Path

FILE_NAME = "errors.log"
# Past this many bytes, the log takes the place of the one before it, and a new one is begun.
_LARGEST = 500_000
_LONGEST_ENTRY = 20_000


def record(folder: Path, doing: str, error: BaseException) -> Path:
    """Append the error's traceback to the log in `folder`, and return the log's path. This never fails."""
    path = folder / FILE_NAME
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    trace = "".join(traceback.format_exception(error))[:_LONGEST_ENTRY]
    entry = f"{now} pid {os.getpid()}: {doing}\n{trace}\n"
    with contextlib.suppress(OSError):
        folder.mkdir(mode=0o700, exist_ok=True)
        if path.exists() and path.stat().st_size > _LARGEST:
            path.replace(folder / f"{FILE_NAME}.1")
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "ab") as log:
            log.write(entry.encode(errors="replace"))
    return path
