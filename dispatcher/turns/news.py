"""Telling cheaply when an agent is worth another look: by the times and sizes of a few files."""

import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

_SHORTEST_PAUSE_S = 0.01
_LONGEST_PAUSE_S = 2.0


class _Stamp(NamedTuple):
    modified_ns: int = 0
    size: int = 0


class News:
    def __init__(self) -> None:
        self._files: Sequence[Path] = ()
        self._stamps: list[_Stamp] = []
        self._last_news_at = 0.0
        self._last_look_at = 0.0

    def note_look(self, files: Sequence[Path]) -> None:
        """Note the files as they are just before a look, so that no change during it is missed."""
        self._files = files
        stamps = self._read_stamps()
        self._last_look_at = time.monotonic()
        if stamps != self._stamps:
            self._stamps = stamps
            self._last_news_at = self._last_look_at

    def is_due(self, longest_pause: float = _LONGEST_PAUSE_S) -> bool:
        """Whether to look again: at once on news, and ever more rarely for news that is in no file."""
        quiet_s = self._last_look_at - self._last_news_at
        pause = min(max(quiet_s / 4, _SHORTEST_PAUSE_S), longest_pause)
        return time.monotonic() - self._last_look_at >= pause or self._read_stamps() != self._stamps

    def quiet_s(self) -> float:
        """Return how long the agent has left no trace."""
        last_ns = max((stamp.modified_ns for stamp in self._read_stamps()), default=0)
        return round(max(time.time() - last_ns / 1e9, 0), 1)

    def _read_stamps(self) -> list[_Stamp]:
        return [_stamp(file) for file in self._files]


def _stamp(file: Path) -> _Stamp:
    try:
        facts = os.stat(file)
    except OSError:
        return _Stamp()
    return _Stamp(facts.st_mtime_ns, facts.st_size)
