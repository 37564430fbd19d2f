"""The state folder, its locks, and files that are never seen half written."""

import contextlib
import fcntl
import os
from collections.abc import Iterator
from enum import StrEnum
from functools import lru_cache
from pathlib import Path

from dispatcher.model.errors import Refused
from dispatcher.system.git import Repo
from dispatcher.system.polling import poll

LOCK_PATIENCE_S = 120


class Lock(StrEnum):
    """Those that each dispatch has."""

    COMMAND = "lock"  # Held by a command that changes it.
    TURNS = "turns"  # Held for a moment, to record a change.
    CLOSING = "closing"  # Held while it is taken down.

    def of(self, dispatch_id: str) -> str:
        return f"{dispatch_id}.{self}"


@lru_cache
def state_dir(repo: Repo) -> Path:
    return repo.common_dir / "dispatch-ticket"


def state_folder(repo: Repo, *parts: str) -> Path:
    """A folder below the state folder, made if need be. Only the owner can enter."""
    folder = state_dir(repo).joinpath(*parts)
    if not folder.is_dir():
        state_dir(repo).mkdir(mode=0o700, exist_ok=True)
        for depth in range(1, len(parts) + 1):
            state_dir(repo).joinpath(*parts[:depth]).mkdir(mode=0o700, exist_ok=True)
    return folder


def write_whole(path: Path, data: bytes, mode: int = 0o600, durable: bool = True) -> None:
    """Unless `durable`, a power cut may empty it: for what only a running pane reads."""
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
    """The locked descriptor, or None. The lock lasts until every copy of it is closed, or its holder dies."""
    held: list[int] = []

    def attempt() -> bool:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        with contextlib.suppress(BlockingIOError, FileNotFoundError):
            fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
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


def lock_path(repo: Repo, name: str) -> Path:
    return state_folder(repo, "locks") / name


@contextlib.contextmanager
def locked(repo: Repo, name: str) -> Iterator[int]:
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
