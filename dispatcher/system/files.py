"""Files that are never seen half written, and locks that a killed process releases."""

import contextlib
import fcntl
import os
from collections.abc import Iterator
from pathlib import Path

from dispatcher.system.polling import poll


def write_whole(path: Path, data: bytes, mode: int = 0o600, durable: bool = True) -> None:
    """Replace a file in one step. Unless it is `durable`, a power cut may empty it."""
    draft = path.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextlib.contextmanager
def try_lock(path: Path, patience: float = 0, shared: bool = False) -> Iterator[int | None]:
    """Lock a file, and give its descriptor, or None if someone else holds it for `patience` seconds.

    The lock lasts until every copy of the descriptor is closed, or its holder dies.
    """
    held: list[int] = []
    kind = fcntl.LOCK_SH if shared else fcntl.LOCK_EX

    def attempt() -> bool:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        with contextlib.suppress(BlockingIOError, FileNotFoundError):
            fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
            # A holder may delete its lock file; a lock on the deleted one guards nothing.
            if os.path.samestat(os.fstat(descriptor), path.stat()):
                held.append(descriptor)
                return True
        os.close(descriptor)
        return False

    try:
        yield held[0] if poll(attempt, patience, 0.02) else None
    finally:
        for descriptor in held:
            os.close(descriptor)
