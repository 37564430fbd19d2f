"""Adding up a dispatch's tokens, across its turns, its conversations and its subagents."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from dispatcher.model.usage import Usage
from dispatcher.system.json_files import JsonObject, read_lines, size_of

_OWN = "own"
_REPLIES_REMEMBERED = 32


@dataclass
class Spent:
    """What one reply of the model cost, as one line of a record has it."""

    reply_id: str
    at: float  # Epoch seconds.
    usage: Usage


@dataclass
class Meter:
    """The count so far. It goes from each cursor of a dispatch to the next."""

    since: float  # When the dispatch began. What its pane spent earlier is not its own.
    total: Usage | None = None  # None until a record has given a count.
    # A reply is written again as it grows, so the last few are kept, by their ids.
    recent: dict[str, Usage] = field(default_factory=dict)
    # The time of the last reply of the agent, and of each subagent. An older one is a copy.
    counted_until: dict[str, float] = field(default_factory=dict)
    offsets: dict[str, int] = field(default_factory=dict)  # How far each subagent's file has been read.
    # For a runtime that keeps all records in one folder: the conversation of which each is a subagent.
    parents: dict[str, str | None] = field(default_factory=dict)

    def count(self, spent: Spent | None, speaker: str = _OWN) -> None:
        """Add a reply, or what it has gained since it was last seen."""
        if not spent or spent.usage == Usage():
            return
        earlier = self.recent.get(spent.reply_id)
        if earlier:
            if spent.usage.output_tokens < earlier.output_tokens:
                return
        elif spent.at < self.last_counted_at(speaker):
            return
        else:
            self.counted_until[speaker] = spent.at
        self.total = (self.total or Usage()) + spent.usage - (earlier or Usage())
        self.recent[spent.reply_id] = spent.usage
        if len(self.recent) > _REPLIES_REMEMBERED:
            oldest = next(iter(self.recent))
            del self.recent[oldest]

    def last_counted_at(self, speaker: str) -> float:
        return self.counted_until.get(speaker, self.since)

    def count_subagents(self, files: Iterable[Path], spent_in: Callable[[JsonObject], Spent | None]) -> None:
        """Count what these files, and those of earlier calls, have gained."""
        for file in files:
            if str(file) not in self.offsets and self.was_written_since_start(file):
                self.offsets[str(file)] = 0
        for path, offset in self.offsets.items():
            if size_of(path) <= offset:
                continue
            for record, end in read_lines(path, offset):
                self.count(spent_in(record), speaker=os.path.basename(path))
                self.offsets[path] = end

    def was_written_since_start(self, file: Path) -> bool:
        try:
            return file.stat().st_mtime >= self.since
        except FileNotFoundError:
            return False


def tokens(counts: JsonObject, *names: str) -> int:
    """Return the sum of these counts. Providers leave some out, or give null."""
    return sum(int(counts.get(name) or 0) for name in names)
