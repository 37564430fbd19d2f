"""The schedule: which tickets get an agent now, and why the others wait. It is pure."""

import graphlib
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from dispatcher.model.hosts import LOCAL_HOST


class Stage(Enum):
    QUEUED = auto()
    AT_WORK = auto()  # It takes one slot, for its builder or its reviewer.
    WANTS_AGENT = auto()  # It has begun, and needs a slot to go on: for a review, or to be sent back.
    AT_REST = auto()  # It has begun and takes no slot: it awaits its checks, its landing or a person.
    SET_ASIDE = auto()  # It has no dispatch, and will not get one.
    THROUGH = auto()


_HOLDS_ITS_FOOTPRINT = (Stage.AT_WORK, Stage.WANTS_AGENT, Stage.AT_REST)


@dataclass(frozen=True)
class Task:
    """All that the schedule knows of a ticket."""

    id: str
    after: tuple[str, ...] = ()
    patterns: frozenset[str] = frozenset()  # Its footprint.
    meets: frozenset[str] = frozenset()  # The patterns of the backlog that overlap any of those.


class Reason(Enum):
    AFTER = auto()
    FOOTPRINT = auto()
    BARRED = auto()
    NO_SLOT = auto()


@dataclass(frozen=True)
class Wait:
    reason: Reason
    on: str | None = None  # The id of the ticket that it waits for.


@dataclass(frozen=True)
class Board:
    tasks: Sequence[Task]  # Longest chain first.
    stages: Mapping[str, Stage]
    slots: int  # On all hosts together.
    # The tickets that something outside the backlog keeps from starting.
    barred: frozenset[str] = frozenset()
    host_slots: Mapping[str, int] = field(default_factory=dict)  # Any other host has only `slots` to keep to.
    # By ticket: the host on which it is at work, or else those that it may go to. `local`, if it has none.
    hosts: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def hosts_of(self, name: str) -> Sequence[str]:
        return self.hosts.get(name, (LOCAL_HOST,))


@dataclass
class Decision:
    go: dict[str, str] = field(default_factory=dict)  # The tickets that get a slot now, each with its host.
    waits: dict[str, Wait] = field(default_factory=dict)  # For each other one that is queued.


class _Slots:
    def __init__(self, board: Board) -> None:
        self._board = board
        at_work = [task.id for task in board.tasks if board.stages[task.id] is Stage.AT_WORK]
        self._taken = Counter(board.hosts_of(name)[0] for name in at_work)

    def take(self, name: str) -> str | None:
        """Take a slot for a ticket, on the one of its hosts that has the most free. Returns that host."""
        if self._taken.total() >= self._board.slots:
            return None
        host = max(self._board.hosts_of(name), key=self._free, default=None)
        if host is None or self._free(host) <= 0:
            return None
        self._taken[host] += 1
        return host

    def _free(self, host: str) -> float:
        return self._board.host_slots.get(host, math.inf) - self._taken[host]


def longest_chain_first(tasks: Sequence[Task]) -> list[Task]:
    """Sort by the longest chain that each task begins. Those with equal chains keep their order."""
    before = {task.id: task.after for task in tasks}
    lengths = dict.fromkeys(before, 1)
    for name in reversed(list(graphlib.TopologicalSorter(before).static_order())):
        for earlier in before[name]:
            lengths[earlier] = max(lengths[earlier], lengths[name] + 1)
    return sorted(tasks, key=lambda task: -lengths[task.id])


def decide(board: Board) -> Decision:
    """Give out the free slots: to the work that has begun, and then to the tickets that can start."""
    stages = board.stages
    slots = _Slots(board)
    decision = Decision()
    begun = [task.id for task in board.tasks if stages[task.id] is Stage.WANTS_AGENT]
    # One that can go to only one host must not lose its slot there to one that can go anywhere.
    for name in sorted(begun, key=lambda name: len(board.hosts_of(name))):
        if host := slots.take(name):
            decision.go[name] = host
    holders = [task for task in board.tasks if stages[task.id] in _HOLDS_ITS_FOOTPRINT]
    for task in board.tasks:
        if stages[task.id] is not Stage.QUEUED:
            continue
        if wait := _why_not(task, board, holders):
            decision.waits[task.id] = wait
        elif host := slots.take(task.id):
            decision.go[task.id] = host
            holders.append(task)
        else:
            decision.waits[task.id] = Wait(Reason.NO_SLOT)
    return decision


def _why_not(task: Task, board: Board, holders: list[Task]) -> Wait | None:
    for earlier in task.after:
        if board.stages[earlier] is not Stage.THROUGH:
            return Wait(Reason.AFTER, earlier)
    for holder in holders:
        if not task.meets.isdisjoint(holder.patterns):
            return Wait(Reason.FOOTPRINT, holder.id)
    return Wait(Reason.BARRED) if task.id in board.barred else None


def rehearse(board: Board, ends_at: Mapping[str, Stage]) -> Iterator[Decision]:
    """Yield each round's decision, as if every ticket took one round to reach its stage in `ends_at`."""
    stages = dict(board.stages)
    running = [name for name, stage in stages.items() if stage in _HOLDS_ITS_FOOTPRINT and name in ends_at]
    tasks = list(board.tasks)
    while True:
        decision = decide(replace(board, tasks=tasks, stages=stages))
        yield decision
        running += decision.go
        if not running:
            return
        stages |= {name: ends_at[name] for name in running}
        tasks = [task for task in tasks if stages[task.id] is not Stage.THROUGH]
        running = []
