"""The schedule: which tickets get an agent now, and why the others wait. It is pure."""

import graphlib
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from dispatcher.model.hosts import LOCAL_HOST


class Stage(Enum):
    QUEUED = auto()
    AT_WORK = auto()  # It takes one slot, for its builder or its reviewer.
    WANTS_AGENT = auto()  # It has begun, and needs a slot to go on: for a review, or to be sent back.
    AT_REST = auto()  # It has begun and takes no slot: it awaits its checks, its landing or a person.
    SET_ASIDE = auto()  # It has no dispatch, and will not get one.
    THROUGH = auto()


HOLDS_ITS_FOOTPRINT = (Stage.AT_WORK, Stage.WANTS_AGENT, Stage.AT_REST)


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

    def has_one_on(self, hosts: Iterable[str]) -> bool:
        return self._taken.total() < self._board.slots and any(self._free(host) > 0 for host in hosts)

    def take(self, name: str) -> str | None:
        """Take a slot for a ticket, on the one of its hosts that has the most free. Returns that host."""
        hosts = self._board.hosts_of(name)
        if not self.has_one_on(hosts):
            return None
        host = max(hosts, key=self._free)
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


class Round:
    """One giving out of the free slots. The work that has begun is served at once."""

    def __init__(self, board: Board) -> None:
        self._board = board
        self.slots = _Slots(board)
        self.decision = Decision()
        self._holders = [task for task in board.tasks if board.stages[task.id] in HOLDS_ITS_FOOTPRINT]
        begun = [task.id for task in board.tasks if board.stages[task.id] is Stage.WANTS_AGENT]
        # One that can go to only one host must not lose its slot there to one that can go anywhere.
        for name in sorted(begun, key=lambda name: len(board.hosts_of(name))):
            if host := self.slots.take(name):
                self.decision.go[name] = host

    def consider(self, task: Task) -> None:
        """Give a queued ticket a slot, or note why it waits. One that waits changes nothing for others."""
        if wait := _why_not(task, self._board, self._holders):
            self.decision.waits[task.id] = wait
        elif host := self.slots.take(task.id):
            self.decision.go[task.id] = host
            self._holders.append(task)
        else:
            self.decision.waits[task.id] = Wait(Reason.NO_SLOT)


def decide(board: Board) -> Decision:
    """Give out the free slots: to the work that has begun, and then to the tickets that can start."""
    this_round = Round(board)
    for task in board.tasks:
        if board.stages[task.id] is Stage.QUEUED:
            this_round.consider(task)
    return this_round.decision


def _why_not(task: Task, board: Board, holders: list[Task]) -> Wait | None:
    for earlier in task.after:
        if board.stages[earlier] is not Stage.THROUGH:
            return Wait(Reason.AFTER, earlier)
    for holder in holders:
        if not task.meets.isdisjoint(holder.patterns):
            return Wait(Reason.FOOTPRINT, holder.id)
    return Wait(Reason.BARRED) if task.id in board.barred else None
