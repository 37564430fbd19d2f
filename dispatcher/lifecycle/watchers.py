"""Starting and stopping watchers, and the other processes of ours that outlive a command."""

import contextlib
import os
import signal
import sys
from pathlib import Path

from dispatcher.model.turn import Turn
from dispatcher.store import markers
from dispatcher.store.folders import state_dir
from dispatcher.store.ledger import Ledger
from dispatcher.store.locks import is_locked, lock_path
from dispatcher.store.markers import Marker
from dispatcher.system import processes
from dispatcher.system.files import try_lock
from dispatcher.system.git import Repo
from dispatcher.system.polling import poll
from dispatcher.turns.sight import is_out_of_sight

_EXIT_S = 5


def program(repo: Repo, module: str, *arguments: str) -> list[str]:
    """Return the command that runs one of our modules on the repository."""
    python = [sys.executable, "-P", "-m", f"dispatcher.{module}"]
    return [*python, str(repo.common_dir), str(repo.main), *arguments]


def command(repo: Repo, turn: Turn, number: int) -> list[str]:
    """Return the command that watches turn `number` of this turn's dispatch."""
    return program(repo, "lifecycle.watcher", turn.dispatch_id, turn.token, str(number))


def _lock_path(repo: Repo, turn: Turn) -> Path:
    return lock_path(repo, f"{turn.token}-{turn.number}.watcher")


def ensure(repo: Repo, ledger: Ledger, turn: Turn) -> None:
    """Start a watcher for a turn that needs one and has none, and note its pid in `turn`."""
    if not turn.needs_watcher:
        return
    marker = markers.find(repo, turn.dispatch_id)
    if marker and marker.host:
        follow(repo, marker)
        return
    if marker and is_out_of_sight(marker):
        return  # It would be as blind as we are, and keep out one that can see.
    # The watcher inherits this lock, so there is never a second one, even while it starts.
    with try_lock(_lock_path(repo, turn)) as descriptor:
        if descriptor is not None:
            pid = processes.detach(command(repo, turn, turn.number), descriptor)
            with ledger.unsynced():
                ledger.turns.set_watcher(turn, pid)
        elif stored := ledger.turns.get(turn.token, turn.number):
            turn.watcher_pid = stored.watcher_pid


def follow(repo: Repo, marker: Marker) -> None:
    """For a dispatch on a host: have that host's news brought home, for the next few seconds at least."""
    if marker.host:
        lock = follower_lock(marker.host.key)
        lock_path(repo, lock).touch()
        if not is_locked(repo, lock):
            processes.detach(program(repo, "hosts.follower", marker.host.key))


def follower_lock(host_key: str) -> str:
    """Return the name of the lock that a host's follower holds. Its time is that of the last `follow`."""
    return f"{host_key}.follower"


def stop(turn: Turn) -> None:
    """End a turn's watcher, and wait until it has gone."""
    pid = turn.watcher_pid
    if not pid or pid == os.getpid() or turn.token not in processes.argv(pid):
        return
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, signal.SIGTERM)
    poll(lambda: processes.Process.of(pid) is None, _EXIT_S)


def forget(repo: Repo, token: str) -> None:
    """Delete the locks of a closed dispatch's watchers."""
    for lock in (state_dir(repo) / "locks").glob(f"{token}-*.watcher"):
        lock.unlink(missing_ok=True)
