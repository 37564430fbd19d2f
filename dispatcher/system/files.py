"""Files that are never seen half written, and locks that a killed process releases."""

import contextlib
import fcntl
import io
import os
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from dispatcher.system.polling import poll

_QUEUE_PAUSE_S = 0.02


def sync(descriptor: int) -> None:
    """Wait until a file is on the disk. On macOS, `fsync` takes it only as far as the drive's cache."""
    if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
        with contextlib.suppress(OSError):  # Not every file system has it.
            fcntl.fcntl(descriptor, full_sync)
            return
    os.fsync(descriptor)


def write_whole(path: Path, data: bytes, mode: int = 0o600, durable: bool = True) -> None:
    """Replace a file in one step. Unless it is `durable`, a power cut may empty it."""
    draft = path.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(data)
            if durable:
                file.flush()
                sync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextlib.contextmanager
def try_lock(path: Path, patience: float = 0, shared: bool = False) -> Iterator[int | None]:
    """Lock a file, and give its descriptor, or None if someone else holds it for `patience` seconds.

    The lock lasts until every copy of the descriptor is closed, or its holder dies.
    """
    kind = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    file = poll(lambda: _open_locked(path, kind), patience, longest_pause=0.02)
    if file is None:
        yield None
        return
    with file:
        yield file.fileno()


@contextlib.contextmanager
def first_free(paths: Sequence[Path], meanwhile: Callable[[], None]) -> Iterator[int]:
    """Lock the first of these files that comes free, and give its descriptor. `meanwhile` may raise."""
    while True:
        for path in paths:
            with try_lock(path) as descriptor:
                if descriptor is not None:
                    yield descriptor
                    return
        meanwhile()
        time.sleep(_QUEUE_PAUSE_S)


def _open_locked(path: Path, kind: int) -> io.FileIO | None:
    """Return the file, open and locked, or None if someone else holds it."""
    file = io.FileIO(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+")
    with contextlib.suppress(BlockingIOError, FileNotFoundError):
        fcntl.flock(file, kind | fcntl.LOCK_NB)
        # A holder may delete its lock file; a lock on the deleted one guards nothing.
        if os.path.samestat(os.fstat(file.fileno()), path.stat()):
            return file
    file.close()
    return None
