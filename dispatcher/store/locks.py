"""The repository's named locks."""

import contextlib
import fcntl
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path

from dispatcher.model.errors import Refused
from dispatcher.store.folders import ensure_state_dir
from dispatcher.system.files import try_lock
from dispatcher.system.git import Repo

LOCK_PATIENCE_S = 120


class Lock(StrEnum):
    """The locks that each dispatch has."""

    COMMAND = "lock"  # Held by a command that changes it.
    CLOSING = "closing"  # Held while it is taken down.

    def of(self, dispatch_id: str) -> str:
        return f"{dispatch_id}.{self}"


def lock_path(repo: Repo, name: str) -> Path:
    return ensure_state_dir(repo, "locks") / name


@contextlib.contextmanager
def locked(repo: Repo, name: str) -> Iterator[int]:
    """Hold a lock, and give its descriptor. Raises if someone else holds it for too long."""
    with try_lock(lock_path(repo, name), LOCK_PATIENCE_S) as descriptor:
        if descriptor is None:
            raise Refused(
                f"another command has held the lock {name} for {LOCK_PATIENCE_S} s; try again later"
            )
        yield descriptor
        # Whatever was handed a copy has ended, but a daemon that it started may still have one.
        fcntl.flock(descriptor, fcntl.LOCK_UN)


def is_locked(repo: Repo, name: str) -> bool:
    with try_lock(lock_path(repo, name), shared=True) as descriptor:
        return descriptor is None
