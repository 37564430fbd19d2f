"""The processes that a launched agent leaves running.

They are known by a mark that they inherit from the agent's environment, or by descent from one that has it.
The folder that a process is in says nothing: a person's shell may be there too.
"""

import contextlib
import os
import shlex
import signal
from collections.abc import Sequence
from dataclasses import dataclass

import psutil

from dispatcher.store.markers import Marker
from dispatcher.system import processes
from dispatcher.system.polling import poll
from dispatcher.system.processes import Process
from dispatcher.workspace import preparation

# Holds the marker's token. Agents withhold from their tools a variable with TOKEN or KEY in its name.
MARK = "DISPATCH_TICKET_AGENT"
_ENDING_S = 3
# A supervisor may start a process as we end another.
_ROUNDS = (signal.SIGTERM, signal.SIGKILL, signal.SIGKILL)


@dataclass
class Ended:
    """A process that was ended. Its command may hold a secret, so it goes into no file."""

    pid: int
    command: str


def find(marker: Marker) -> list[Process]:
    """Return the running processes that the dispatch's agent started."""
    marked = [pid for pid in psutil.pids() if processes.environment(pid).get(MARK) == marker.token]
    if marker.agent and marker.agent.is_alive():
        marked.append(marker.agent.pid)  # Its own environment may be unreadable.
    started: set[int] = set()
    for pid in marked:
        if pid not in started:
            started.update(processes.family(pid))

    spared = set(processes.lineage(os.getpid()))
    if marker.pane:
        spared.add(marker.pane.pid)
    for pid in started:
        if _serves_others(pid, marker):
            spared.update(processes.family(pid))
    found = [Process.of(pid) for pid in sorted(started - spared)]
    return [process for process in found if process]


def _serves_others(pid: int, marker: Marker) -> bool:
    """Whether the process is tmux, one of our watchers or notifiers, or another dispatch's."""
    arguments = processes.argv(pid)
    if arguments and os.path.basename(arguments[0]).partition(":")[0] == "tmux":
        return True
    if any(argument.startswith(("dispatcher.lifecycle.", "dispatcher.hosts.")) for argument in arguments):
        return True
    environment = processes.environment(pid)
    return preparation.MARK in environment or environment.get(MARK, marker.token) != marker.token


def end(marker: Marker, found_earlier: Sequence[Process]) -> list[Ended]:
    """End what the agent has left running, by force if need be, and return it.

    `found_earlier` is from while the agent lived, when its children with no mark could still be told.
    """
    ended: dict[int, Ended] = {}
    running = list(found_earlier)
    for ending in _ROUNDS:
        still_there = {process.pid: process for process in (*running, *find(marker)) if process.is_alive()}
        running = list(still_there.values())
        if not running:
            break
        # Named first: to end one may end another.
        commands = {pid: shlex.join(processes.argv(pid)) for pid in still_there}
        for pid, command in commands.items():
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.kill(pid, ending)
                if command:  # One that is exiting by itself has none.
                    ended.setdefault(pid, Ended(pid, command))
        _await_exit(running)
    return list(ended.values())


def _await_exit(running: Sequence[Process]) -> None:
    poll(lambda: not any(process.is_alive() for process in running), _ENDING_S, shortest_pause=0.02)
