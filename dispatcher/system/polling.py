"""Waiting on evidence."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def poll(
    probe: Callable[[], T], timeout: float, longest_pause: float = 0.1, shortest_pause: float = 0.002
) -> T:
    """Return the first true result of `probe`, or its last one once `timeout` seconds have passed."""
    started = time.monotonic()
    while True:
        result = probe()
        waited = time.monotonic() - started
        if result or waited >= timeout:
            return result
        # Evidence tends to come at once or much later, so the pause grows with the wait.
        pause = max(waited / 10, shortest_pause)
        time.sleep(min(pause, longest_pause, timeout - waited))


def changes(probe: Callable[[], object], before: object, timeout: float) -> bool:
    """Return whether `probe` comes to give something other than `before`."""
    return poll(lambda: probe() != before, timeout)


def at_most_every(seconds: float, probe: Callable[[], bool]) -> Callable[[], bool]:
    """Wrap a costly `probe`, so that it is asked only every `seconds`, and is false in between."""
    due = time.monotonic() + seconds

    def sparing() -> bool:
        nonlocal due
        if time.monotonic() < due:
            return False
        found = probe()
        due = time.monotonic() + seconds
        return found

    return sparing
