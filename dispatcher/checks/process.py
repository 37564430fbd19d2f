"""Running one check's command: within a time limit, and with a bounded log."""

import contextlib
import os
import select
import signal
import subprocess
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import psutil

from dispatcher.checks.jobs import Job
from dispatcher.system import processes

LARGEST_LOG = 1_000_000  # Bytes. Of more, the end is kept.
# Holds the worktree's path. Every process of a check inherits it, even one that leaves its session.
_MARK = "DISPATCH_TICKET_CHECKING"
_GLANCE_S = 0.1
_CHUNK = 65_536


@dataclass
class Finished:
    exit_code: int | None  # None if its time ran out.
    output: bytes


def run(
    job: Job, worktree: Path, env: Mapping[str, str], timeout_s: float, meanwhile: Callable[[], None]
) -> Finished:
    """Run a job. `meanwhile` is called many times a second, and may raise to end it.

    Its children end with it. A daemon that it started may be serving others, so that is ended only if the
    job itself had to be.
    """
    process = subprocess.Popen(
        ["/bin/sh", "-c", job.command, job.check, *job.arguments],
        cwd=worktree,
        env={**env, _MARK: str(worktree)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    assert process.stdout
    output = _Output(process.stdout)
    deadline = time.monotonic() + timeout_s
    with process:
        try:
            while process.poll() is None and time.monotonic() < deadline:
                if not output.read(_GLANCE_S) and output.has_ended:
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        process.wait(_GLANCE_S)
                meanwhile()
        finally:
            exit_code = process.poll()
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            if exit_code is None:
                end_all(worktree)
        output.read_the_rest()
    return Finished(exit_code, output.kept())


def end_all(worktree: Path) -> None:
    """Kill every process of the checks in a worktree, even if whoever ran them is dead."""
    for pid in psutil.pids():
        if pid != os.getpid() and processes.environment(pid).get(_MARK) == str(worktree):
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.kill(pid, signal.SIGKILL)


class _Output:
    """The end of what a pipe gives."""

    def __init__(self, pipe: IO[bytes]) -> None:
        self._descriptor = pipe.fileno()
        self._tail = bytearray()
        self._total = 0
        self.has_ended = False

    def read(self, patience_s: float) -> bool:
        """Read one piece, and return whether there was any."""
        if self.has_ended or not select.select([self._descriptor], [], [], patience_s)[0]:
            return False
        piece = os.read(self._descriptor, _CHUNK)
        self.has_ended = not piece
        self._total += len(piece)
        self._tail += piece
        del self._tail[:-LARGEST_LOG]
        return bool(piece)

    def read_the_rest(self) -> None:
        """Read what is in the pipe, but do not follow a daemon that goes on writing to it."""
        enough = self._total + LARGEST_LOG
        while self._total < enough and self.read(0):
            pass

    def kept(self) -> bytes:
        dropped = self._total - len(self._tail)
        note = f"[{dropped} earlier bytes are left out]\n" if dropped else ""
        return note.encode() + bytes(self._tail)
