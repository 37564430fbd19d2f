"""Processes, told apart from later ones that get the same pid."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psutil

from dispatcher.model.errors import BadInput
from dispatcher.system.polling import poll

_ENDING_S = 3


@dataclass
class Process:
    """The start is kept on two clocks: setting the time moves `started` on Linux, `uptime` on macOS."""

    pid: int
    started: float
    uptime: float

    @classmethod
    def of(cls, pid: int) -> "Process | None":
        try:
            process = psutil.Process(pid)
            started = process.create_time()
            if process.status() == psutil.STATUS_ZOMBIE:
                return None
        except psutil.Error:
            return None
        return cls(pid, started, started - psutil.boot_time())

    def is_alive(self) -> bool:
        now = Process.of(self.pid)
        return now is not None and (now.started == self.started or abs(now.uptime - self.uptime) < 0.005)

    def exact_start(self) -> float:
        """Return the start, fit to compare with a file's time. On Linux `started` is up to a second early."""
        if sys.platform == "linux":
            return time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) + self.uptime
        return self.started


def _attribute(pid: int, name: str) -> object:
    with contextlib.suppress(psutil.Error):
        return getattr(psutil.Process(pid), name)()
    return None


def argv(pid: int) -> list[str]:
    found = _attribute(pid, "cmdline")
    return found if isinstance(found, list) else []


def program_names(arguments: Sequence[str]) -> list[str]:
    """Return the paths that name a process's program: its own, and its script's if it is an interpreter."""
    if not arguments:
        return []
    program, *rest = arguments
    if not os.path.basename(program).lower().startswith(("node", "bun", "python")):
        return [program]
    words = [word for word in rest if not word.startswith("-")]
    return [program, *words[:1]]


def environment(pid: int) -> dict[str, str]:
    found = _attribute(pid, "environ")
    return found if isinstance(found, dict) else {}


def folder(pid: int) -> Path | None:
    found = _attribute(pid, "cwd")
    return Path(found) if isinstance(found, str) and found else None


def is_stopped(pid: int) -> bool:
    return _attribute(pid, "status") in (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP)


def lineage(pid: int) -> Iterator[int]:
    """`pid`, then its parent, and so on up."""
    while pid:
        yield pid
        parent = _attribute(pid, "ppid")
        pid = parent if isinstance(parent, int) and parent != pid else 0


def family(pid: int) -> Iterator[int]:
    """`pid`, then its descendants, nearest first. The costly search is made only if they are read."""
    yield pid
    children = defaultdict(list)
    with contextlib.suppress(psutil.Error):
        for child in psutil.Process(pid).children(recursive=True):
            children[_attribute(child.pid, "ppid")].append(child.pid)
    queue = list(children[pid])
    for child_pid in queue:
        yield child_pid
        queue += children[child_pid]


def has_terminal(pid: int, pane_pid: int) -> bool:
    """Whether `pid` is in, or descends from, the foreground job of the pane that `pane_pid` leads."""
    if pid == pane_pid:
        return True
    # psutil has no call for a terminal's foreground group.
    try:
        answer = subprocess.run(["ps", "-o", "tpgid=", "-p", str(pane_pid)], capture_output=True, text=True)
    except FileNotFoundError:
        raise BadInput("`ps` is not installed; install it (the procps package) and run this again") from None
    with contextlib.suppress(ProcessLookupError):
        for ancestor in lineage(pid):
            # The nearest one on the pane's own terminal decides: above it is just the shell.
            if os.getsid(ancestor) == pane_pid:
                return str(os.getpgid(ancestor)) == answer.stdout.strip()
    return False


def marked(variable: str, value: str) -> dict[str, str]:
    """The environment by which `end_marked` finds a command and its offspring, even after we have died."""
    return {variable: f"{os.getsid(0)} {value}"}


def end_marked(variable: str, value: str) -> None:
    """A daemon, which has left its starter's session, may be serving others by now, and stays."""

    def all_ended(sign: signal.Signals) -> bool:
        left = False
        for pid in psutil.pids():
            with contextlib.suppress(ProcessLookupError, PermissionError):
                if pid != os.getpid() and environment(pid).get(variable) == f"{os.getsid(pid)} {value}":
                    os.kill(pid, sign)
                    left = True
        return not left

    for sign in (signal.SIGTERM, signal.SIGKILL):
        if poll(partial(all_ended, sign), _ENDING_S, shortest_pause=0.05):
            return


def detach(command: Sequence[str], keep_fd: int | None = None) -> int:
    """Start `command` as nobody's child, holding none of our pipes or folders. Returns its pid."""
    started = subprocess.run(
        ["/bin/sh", "-c", '"$@" >/dev/null & echo $!', "sh", *command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        cwd="/",
        start_new_session=True,
        pass_fds=() if keep_fd is None else (keep_fd,),
        check=True,
    )
    return int(started.stdout)
