"""How long a backlog would take under the schedule of `run`, if only agents and checks took time."""

import heapq
import itertools
from collections import deque
from functools import partial

from dispatcher.backlog import schedule
from dispatcher.backlog.schedule import Board, Stage


class Simulation:
    """The target's tip is checked first. Then each ticket has an agent, a check, and its batch's check."""

    def __init__(self, tasks, agent_seconds, check_seconds, slots, max_checks):
        self._tasks = schedule.longest_chain_first(tasks)
        self._agent_seconds = agent_seconds  # By id.
        self._check_seconds = check_seconds
        self._slots = slots
        self._free_checks = max_checks
        self._stages = {task.id: Stage.QUEUED for task in tasks}
        self._waiting_checks = deque()  # For each: what follows when it has passed.
        self._ready = []
        self._is_tip_checked = False
        self._is_landing = False
        self._now = 0
        self._events = []
        self._numbers = itertools.count()

    def seconds(self):
        self._waiting_checks.append(self._tip_passed)
        self._begin_what_is_due()
        while self._events:
            self._now = self._events[0][0]
            while self._events and self._events[0][0] == self._now:
                _, _, happen = heapq.heappop(self._events)
                happen()
            self._begin_what_is_due()
        assert set(self._stages.values()) == {Stage.THROUGH}
        return self._now

    def _begin_what_is_due(self):
        if self._is_tip_checked:
            for name in schedule.decide(Board(self._tasks, self._stages, self._slots)).go:
                self._stages[name] = Stage.AT_WORK
                self._after(self._agent_seconds[name], partial(self._agent_ended, name))
        if self._ready and not self._is_landing:
            self._is_landing = True
            self._waiting_checks.append(partial(self._landed, self._ready.copy()))
            self._ready.clear()
        while self._waiting_checks and self._free_checks:
            self._free_checks -= 1
            self._after(self._check_seconds, partial(self._check_ended, self._waiting_checks.popleft()))

    def _after(self, seconds, happen):
        heapq.heappush(self._events, (self._now + seconds, next(self._numbers), happen))

    def _check_ended(self, then):
        self._free_checks += 1
        then()

    def _tip_passed(self):
        self._is_tip_checked = True

    def _agent_ended(self, name):
        self._stages[name] = Stage.AT_REST
        self._waiting_checks.append(partial(self._ready.append, name))

    def _landed(self, batch):
        self._stages |= dict.fromkeys(batch, Stage.THROUGH)
        self._is_landing = False
