"""Playing a schedule through, round by round, without going over every queued ticket in each. It is pure."""

import heapq
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import replace

from dispatcher.backlog.schedule import HOLDS_ITS_FOOTPRINT, Board, Decision, Round, Stage, Task, decide


class _Queue:
    """The queued tickets. Each joins a line once all that it comes after are through.

    The tickets of one line are alike to the schedule: if the first has to wait, so do the others.
    """

    def __init__(self, board: Board) -> None:
        self._board = board
        self._places = {task.id: place for place, task in enumerate(board.tasks)}
        self._lines: dict[Hashable, list[int]] = defaultdict(list)  # Each is a heap of places.
        self._followers: dict[str, list[Task]] = defaultdict(list)
        self._awaited: dict[str, set[str]] = {}
        self._hosts: set[str] = set()
        for task in board.tasks:
            if board.stages[task.id] is Stage.QUEUED:
                self._add(task)

    def _add(self, task: Task) -> None:
        self._hosts.update(self._board.hosts_of(task.id))
        awaited = {name for name in task.after if self._board.stages[name] is not Stage.THROUGH}
        self._awaited[task.id] = awaited
        for name in awaited:
            self._followers[name].append(task)
        self._line_up_if_free(task)

    def _line_up_if_free(self, task: Task) -> None:
        if not self._awaited[task.id]:
            likeness = (task.meets, tuple(self._board.hosts_of(task.id)), task.id in self._board.barred)
            heapq.heappush(self._lines[likeness], self._places[task.id])

    def note_through(self, name: str) -> None:
        for task in self._followers[name]:
            self._awaited[task.id].remove(name)
            self._line_up_if_free(task)

    def serve(self, this_round: Round) -> None:
        """Put the first of each line to the round, in the board's order, until the slots run out."""
        lines = [line for line in self._lines.values() if line]
        heapq.heapify(lines)
        while lines and this_round.slots.has_one_on(self._hosts):
            line = heapq.heappop(lines)
            task = self._board.tasks[line[0]]
            this_round.consider(task)
            if task.id in this_round.decision.go:
                heapq.heappop(line)
                if line:
                    heapq.heappush(lines, line)

    def tasks_of(self, names: Iterable[str]) -> list[Task]:
        """Return these tickets' tasks, in the board's order."""
        places = sorted(self._places[name] for name in names)
        return [self._board.tasks[place] for place in places]


def play_through(board: Board, ends_at: Mapping[str, Stage]) -> Iterator[Decision]:
    """Yield each round's decision, as if every ticket took one round to reach its stage in `ends_at`.

    The last tells why each ticket that is left waits. The others tell that only of those that go next.
    """
    queue = _Queue(board)

    def starters(holders: set[str], stages: Mapping[str, Stage]) -> set[str]:
        this_round = Round(replace(board, tasks=queue.tasks_of(holders), stages=stages))
        queue.serve(this_round)
        return set(this_round.decision.go)

    stages = dict(board.stages)
    holders = {name for name, stage in stages.items() if stage in HOLDS_ITS_FOOTPRINT}
    going = starters(holders, stages)
    running = going | (holders & ends_at.keys())
    while running:
        next_stages = stages | {name: ends_at[name] for name in running}
        through = {name for name in running if ends_at[name] is Stage.THROUGH}
        for name in through:
            queue.note_through(name)
        next_holders = {name for name in holders | going if next_stages[name] in HOLDS_ITS_FOOTPRINT}
        next_going = starters(next_holders, next_stages)
        yield decide(replace(board, tasks=queue.tasks_of(holders | going | next_going), stages=stages))
        stages, holders = next_stages, next_holders
        running = going = next_going
    yield decide(replace(board, stages=stages))
