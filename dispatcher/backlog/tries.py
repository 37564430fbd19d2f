"""A bound on the steps that `run` takes: one that has no effect is taken three times at most."""

import time
from dataclasses import dataclass, replace

from dispatcher.backlog import steps
from dispatcher.backlog.care import MOST_TRIES
from dispatcher.backlog.schedule import Stage
from dispatcher.backlog.steps import Action, Standing, Step

_PAUSES_S = (0, 0.5, 2)  # Before each try.
_POSTPONED_S = 0.5


@dataclass
class _Tried:
    count: int = 0
    ended_at: float = 0
    problem: str = ""


class Tries:
    def __init__(self) -> None:
        self._tried: dict[Step, _Tried] = {}
        self._not_before: dict[Step, float] = {}

    def note(self, step: Step, problem: str, is_hopeless: bool = False) -> None:
        """Note that a step has been taken, and what went wrong if anything did."""
        count = MOST_TRIES if is_hopeless else self.count(step) + 1
        self._tried[step] = _Tried(count, time.monotonic(), problem)

    def postpone(self, step: Step) -> None:
        """Note that a step could not be taken, which is no try."""
        self._not_before[step] = time.monotonic() + _POSTPONED_S

    def count(self, step: Step) -> int:
        return self._tried.get(step, _Tried()).count

    def is_due(self, step: Step) -> bool:
        if time.monotonic() < self._not_before.get(step, 0):
            return False
        tried = self._tried.get(step)
        return not tried or time.monotonic() >= tried.ended_at + _PAUSES_S[tried.count]

    def forget_failed_landings(self) -> None:
        """Give them a new chance, since the target has moved."""
        for step, tried in list(self._tried.items()):
            if step.action is Action.LAND and tried.problem:
                del self._tried[step]

    def applied_to(self, standing: Standing) -> Standing:
        """Return the standing, or if its step has been tried often enough, what is left of it."""
        step = standing.step
        if not step or self.count(step) < MOST_TRIES:
            return standing
        if standing.stage is Stage.THROUGH:
            return replace(standing, step=None)  # It was only to tidy up.
        problem = self._tried[step].problem or f"{step.action} had no effect; see `dispatch-ticket status`"
        return steps.needs_you(problem, is_live=step.action is not Action.START)
