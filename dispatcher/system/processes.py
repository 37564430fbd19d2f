"""Processes, told apart from later ones that get the same pid."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

import psutil

from dispatcher.model.errors import BadInput
from dispatcher.system.polling import poll

T = TypeVar("T")

_ENDING_S = 3
_SAME_START_S = 0.005
# Linux gives this name to the machine's own pid namespace, at every boot.
MACHINES_NAMESPACE = "pid:[4026531836]"


@dataclass
class Process:
    """A process, known by its pid and its start. Markers store these fields.

    The start is kept on two clocks: setting the time moves `started` on Linux, and `uptime` on macOS.
    So one of them always holds.
    """

    pid: int
    started: float
    uptime: float
    namespace: str = ""  # The pid namespace in which it has this pid, if that is known.

    @classmethod
    def of(cls, pid: int) -> "Process | None":
        """Return the process that has this pid now, or None if none is running."""
        started = _ask(pid, _start_if_running, None)
        if started is None:
            return None
        return cls(pid, started, started - psutil.boot_time(), our_namespace())

    def is_alive(self) -> bool:
        now = Process.of(self.pid)
        if now is None:
            return False
        return now.started == self.started or abs(now.uptime - self.uptime) < _SAME_START_S

    def exact_start(self) -> float:
        """Return the start, fit to compare with a file's time. On Linux `started` is up to a second early."""
        if sys.platform == "linux":
            return time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) + self.uptime
        return self.started


def _start_if_running(process: psutil.Process) -> float | None:
    if process.status() == psutil.STATUS_ZOMBIE:
        return None
    if psutil.MACOS:
        # The kernel's own figure, which never changes. `create_time` shifts it when the clock is corrected.
        _, started = process._ident  # type: ignore[attr-defined]
        return float(started)
    return process.create_time()


def our_namespace() -> str:
    """Return the name of our pid namespace, or "" on a system that has none."""
    try:
        return os.readlink("/proc/self/ns/pid")
    except OSError:
        return ""


def _ask(pid: int, question: Callable[[psutil.Process], T], otherwise: T) -> T:
    """Return psutil's answer about a process, or `otherwise` if it has ended or is not ours to read."""
    try:
        return question(psutil.Process(pid))
    except (psutil.Error, OSError, SystemError):  # macOS raises the last two for a process that is exiting.
        return otherwise


def running(matches: Callable[[Sequence[str]], bool]) -> Iterator[int]:
    """Yield each process whose arguments match."""
    for pid in psutil.pids():
        if matches(argv(pid)):
            yield pid


def open_files(pid: int) -> list[Path]:
    return _ask(pid, lambda process: [Path(file.path) for file in process.open_files()], [])


def argv(pid: int) -> list[str]:
    return _ask(pid, psutil.Process.cmdline, [])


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
    return _ask(pid, psutil.Process.environ, {})


def folder(pid: int) -> Path | None:
    found = _ask(pid, psutil.Process.cwd, "")
    return Path(found) if found else None


def is_stopped(pid: int) -> bool:
    status: str = _ask(pid, psutil.Process.status, "")
    return status in (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP)


def _parent(pid: int) -> int:
    return _ask(pid, psutil.Process.ppid, 0)


def lineage(pid: int) -> Iterator[int]:
    """Yield `pid`, then its parent, and so on up."""
    while pid:
        yield pid
        parent = _parent(pid)
        if parent == pid:
            return
        pid = parent


def family(pid: int) -> Iterator[int]:
    """Yield `pid`, then its descendants, nearest first. The costly search is made only if they are read."""
    yield pid
    children = defaultdict(list)
    descendants: list[psutil.Process] = _ask(pid, lambda process: process.children(recursive=True), [])
    for child in descendants:
        children[_parent(child.pid)].append(child.pid)
    queue = deque(children[pid])
    while queue:
        descendant = queue.popleft()
        yield descendant
        queue.extend(children[descendant])


def has_terminal(pid: int, pane_pid: int) -> bool:
    """Return whether `pid` is in, or descends from, the foreground job of the pane that `pane_pid` leads."""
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
    """Return the environment by which `end_marked` finds a command and its offspring, even if we die."""
    return {variable: f"{os.getsid(0)} {value}"}


def end_marked(variable: str, value: str) -> None:
    """End the processes that were started with `marked(variable, value)`, by force if need be.

    A daemon, which has left its starter's session, may be serving others by now, and stays.
    """

    def all_have_ended(ending: signal.Signals) -> bool:
        return _signal_marked(variable, value, ending) == 0

    for ending in (signal.SIGTERM, signal.SIGKILL):
        if poll(partial(all_have_ended, ending), _ENDING_S, shortest_pause=0.05):
            return


def _signal_marked(variable: str, value: str, ending: signal.Signals) -> int:
    """Signal each marked process, and return how many there were."""
    count = 0
    for pid in psutil.pids():
        with contextlib.suppress(ProcessLookupError, PermissionError):
            is_marked = environment(pid).get(variable) == f"{os.getsid(pid)} {value}"
            if is_marked and pid != os.getpid():
                os.kill(pid, ending)
                count += 1
    return count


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
