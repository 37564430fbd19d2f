"""Which process runs which threads, and where their rollouts are."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from dispatcher.runtimes.codex import is_process
from dispatcher.runtimes.codex.cursor import CodexCursor
from dispatcher.runtimes.codex.rollout import header_of, is_mid_turn
from dispatcher.runtimes.values import Agent
from dispatcher.system import processes
from dispatcher.system.json_files import read_object

_LOCKS = "thread-writer-locks"
_DAY_S = 86400


@dataclass
class Runner:
    """The process that runs an agent's turns. A daemon's threads are those of all its panes."""

    pid: int
    threads: set[str]
    is_shared: bool = False  # It is a daemon.


def codex_pids() -> Iterator[int]:
    """Yield every Codex on this machine, in a pane or as a server."""
    yield from processes.running(is_process)


def is_server(pid: int) -> bool:
    return "app-server" in processes.argv(pid)


def held_by(pid: int) -> set[str]:
    """Return the threads whose lock files a process holds open."""
    threads = set()
    for path in processes.open_files(pid):
        if path.parent.name == _LOCKS and not path.name.startswith("."):
            threads.add(path.name.removesuffix(".lock"))
    return threads


def own_runner(agent: Agent) -> Runner | None:
    """Return the process in the agent's pane that runs threads, if one does.

    The agent's pid may be that of a shim, such as Volta's, which has Codex's name and stays as its parent.
    """
    for pid in processes.family(agent.pid):
        if pid != agent.pid and not is_process(processes.argv(pid)):
            continue
        if is_server(pid):  # The pane is its client. What runs below it is not the pane's.
            return None
        if threads := held_by(pid):
            return Runner(pid, threads)
    return None


def runner_of(agent: Agent, cursor: CodexCursor) -> Runner:
    """Return the process that runs the agent's turns. Its pid is 0 if there is none."""
    if runner := own_runner(agent):
        return runner
    if cursor.in_process:
        return Runner(agent.pid, set())
    daemon = _shared_daemon(cursor.home) or _server_started_by_hand(cursor.home)
    return daemon or Runner(0, set(), is_shared=True)


def _shared_daemon(home: str) -> Runner | None:
    pid = read_object(Path(home, "app-server-daemon/daemon.pid")).get("pid")
    if pid and (threads := held_by(pid)):
        return Runner(pid, threads, is_shared=True)
    return None


def _server_started_by_hand(home: str) -> Runner | None:
    for pid in codex_pids():
        if not is_server(pid):
            continue
        threads = held_by(pid)
        if any(Path(home, _LOCKS, f"{thread}.lock").exists() for thread in threads):
            return Runner(pid, threads, is_shared=True)
    return None


def rollout_of(home: str, thread: str) -> str | None:
    """Return a thread's rollout, which appears with its first prompt.

    It lies under the day on which the thread began, in Codex's time zone, which may not be ours.
    """
    began_at = _began_at(thread)
    found: list[str] = []
    for moment in (began_at - _DAY_S, began_at, began_at + _DAY_S):
        day = time.strftime("%Y/%m/%d", time.gmtime(moment))
        found += [str(path) for path in Path(home, "sessions", day).glob(f"*{thread}*.jsonl")]
    return max(found, default=None)


def _began_at(thread: str) -> float:
    """Return when a thread began. Its id is a UUID that starts with that time, in milliseconds."""
    digits = thread.replace("-", "")
    return int(digits[:12], 16) / 1000


def has_busy_subagent(agent: Agent, cursor: CodexCursor) -> bool:
    """Whether a thread that descends from the agent's is in a turn."""
    if not cursor.session:
        return False
    family = {cursor.session}
    # In the order of their ids, which is that of their birth.
    for thread in sorted(runner_of(agent, cursor).threads):
        if thread <= cursor.session:
            continue
        rollout = rollout_of(cursor.home, thread)
        if rollout and header_of(rollout).parent in family:
            family.add(thread)
            if is_mid_turn(rollout):
                return True
    return False
