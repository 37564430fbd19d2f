"""Waiting on evidence."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def poll(probe: Callable[[], T], timeout: float, longest_pause: float = 0.05) -> T:
    """The first true result of `probe`, or its last one once `timeout` seconds have passed."""
    started = time.monotonic()
    while not (result := probe()):
        elapsed = time.monotonic() - started
        if elapsed >= timeout:
            break
        # Evidence tends to come at once or much later, so the pause grows with the wait.
        time.sleep(min(max(elapsed / 10, 0.002), longest_pause, timeout - elapsed))
    return result
