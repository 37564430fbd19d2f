"""Where reading opencode's database has come to."""

from dataclasses import dataclass
from typing import Self

from dispatcher.runtimes.protocol import Cursor
from dispatcher.system.processes import Process


@dataclass
class Position:
    """A place among the messages, which are ordered by their time and then their id."""

    created_ms: int
    message_id: str = ""  # With "", the place is before every message of that millisecond.


@dataclass
class OpencodeCursor(Cursor):
    database: str
    folder: str  # Where the agent works.
    process: Process | None
    after: Position
    named_session: str | None = None  # The one that its `--session` names.
    known_session: str | None = None  # The one last seen to be this agent's, in this turn or an earlier one.
    turn_is_open: bool = False
    prompt_will_repeat: bool = False  # After an overflow, opencode stores the prompt a second time.
    doubted_at: float = 0  # When a prompt was stored that may be this agent's or a neighbour's.

    def inherit(self, earlier: Self) -> None:
        if earlier.known_session:
            self.known_session = earlier.known_session

    def set_session(self, session: str | None) -> None:
        self.session = session
        self.known_session = session
