"""What is remembered between two reads of Codex's record."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Self

from dispatcher.runtimes.protocol import Cursor


@dataclass
class Question:
    text: str
    options: list[str]


class Cause(StrEnum):
    """What a turn is for."""

    UNKNOWN = "unknown"  # No prompt is recorded yet. None ever is if a hook blocks it.
    PROMPT = "prompt"
    COMPACT = "compact"
    AGENT = "agent"  # A goal, or a subagent's message, starts a turn that nobody typed.


@dataclass
class RecordedTurn:
    """A turn as far as its rollout has been read."""

    changed_at: float  # When it began, called a tool or ended, in epoch seconds.
    cause: Cause = Cause.UNKNOWN
    is_open: bool = True
    # The tool calls that have no result yet, by their ids, each with the questions that it asks.
    open_calls: dict[str, list[Question]] = field(default_factory=dict)
    asides: list[Question] = field(default_factory=list)  # Questions that it asked without stopping.


@dataclass(kw_only=True)
class CodexCursor(Cursor):
    """Its `session` is the id of the pane's thread."""

    home: str  # Codex's own folder.
    folder: str  # The folder in which the agent works.
    marked_at: float  # No turn that began earlier is ours.
    in_process: bool  # The pane's own process is known to run its threads.
    # For each thread, the offset in its rollout up to which there is nothing for us.
    passed: dict[str, int] = field(default_factory=dict)
    rollout: str | None = None  # The file that is being read.
    offset: int = 0
    runner_pid: int = 0  # The process that writes it.
    turn: RecordedTurn | None = None  # The latest that has been read.

    @property
    def open_turn(self) -> RecordedTurn | None:
        return self.turn if self.turn and self.turn.is_open else None

    def inherit(self, earlier: Self) -> None:
        self.session = self.session or earlier.session
