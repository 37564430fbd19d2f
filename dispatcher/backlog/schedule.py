"""The schedule: which tickets get an agent now, and why the others wait. It is pure."""

import graphlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto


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
    slots: int
    barred: frozenset[str] = (
        frozenset()
    )  # The tickets that something outside the backlog keeps from starting.


@dataclass
class Decision:
    go: list[str] = field(default_factory=list)  # The tickets that get a slot now.
    waits: dict[str, Wait] = field(default_factory=dict)  # For each other one that is queued.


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
    free = board.slots - sum(stages[task.id] is Stage.AT_WORK for task in board.tasks)
    begun = [task.id for task in board.tasks if stages[task.id] is Stage.WANTS_AGENT]
    decision = Decision(go=begun[: max(free, 0)])
    holders = [task for task in board.tasks if stages[task.id] in _HOLDS_ITS_FOOTPRINT]
    for task in board.tasks:
        if stages[task.id] is not Stage.QUEUED:
            continue
        if wait := _why_not(task, board, holders):
            decision.waits[task.id] = wait
        elif len(decision.go) >= free:
            decision.waits[task.id] = Wait(Reason.NO_SLOT)
        else:
            decision.go.append(task.id)
            holders.append(task)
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
