"""Waiting on evidence."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

_QUICK_PROBE_S = 0.004


def poll(
    probe: Callable[[], T], timeout: float, longest_pause: float = 0.1, shortest_pause: float = 0.002
) -> T:
    """The first true result of `probe`, or its last one once `timeout` seconds have passed."""
    started = asked = time.monotonic()
    while not (result := probe()):
        now = time.monotonic()
        if now - started >= timeout:
            break
        # Evidence tends to come at once or much later, so the pause grows with the wait. A slow probe
        # means a busy machine, whose time the agent needs more than we do.
        pause = max((now - started) / 10, shortest_pause, (now - asked - _QUICK_PROBE_S) * 4)
        time.sleep(min(pause, longest_pause, started + timeout - now))
        asked = time.monotonic()
    return result


def changes(probe: Callable[[], object], before: object, timeout: float) -> bool:
    """Whether `probe` comes to give something other than `before`."""
    return poll(lambda: probe() != before, timeout)


def at_most_every(seconds: float, probe: Callable[[], bool]) -> Callable[[], bool]:
    """A costly `probe`, which is false without being asked until `seconds` have passed."""
    due = time.monotonic() + seconds

    def sparing() -> bool:
        nonlocal due
        if time.monotonic() < due:
            return False
        found = probe()
        due = time.monotonic() + seconds
        return found

    return sparing
