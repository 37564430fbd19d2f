"""What is remembered between two readings of Gemini CLI's record."""

import copy
from dataclasses import dataclass, field
from typing import Self

from dispatcher.runtimes.protocol import Cursor
from dispatcher.system.processes import Process


@dataclass
class Identity:
    """Which lines of the log, and which transcript, are one process's. It outlasts a turn."""

    pid: int = 0
    author: str | None = None  # The id with which the process signs its lines in the log.
    session: str | None = None
    transcript: str | None = None
    last_typed_at: str | None = None  # The timestamp of the last of its lines that was read.


@dataclass
class Question:
    """A question that the model asked the user."""

    text: str
    options: list[str]


@dataclass
class TurnSoFar:
    """What the record has shown of the present turn."""

    # The opening of a text that the log holds, and that the transcript has yet to take or refuse.
    pending_opening: str = ""
    prompt_id: str | None = None
    awaits_reply: bool = False
    is_calling_tools: bool = False
    is_compacting: bool = False
    was_stopped: bool = False  # A notice ended it.
    last_error: str = ""
    cut_off_notice: str = ""
    cut_off_at: float = 0
    questions: list[Question] = field(default_factory=list)


@dataclass(kw_only=True)
class GeminiCursor(Cursor):
    home: str  # The user's `.gemini` folder.
    folder: str  # Where the agent works.
    since: str  # The timestamp from which on the log and the transcript are news.
    worker: Process | None = None
    session_argument: str | None = None  # The session that the worker's arguments name.
    store: str | None = None  # Holds the log and the transcripts of `folder`.
    # The size at the mark of each transcript that was written since the worker started.
    sizes_at_mark: dict[str, int] = field(default_factory=dict)
    identity: Identity = field(default_factory=Identity)
    is_identified: bool = False  # Until the first reading, `identity` may be that of an earlier process.
    offset: int = 0  # In the transcript.
    log_size: int = 0  # When the log last held nothing new.
    turn: TurnSoFar = field(default_factory=TurnSoFar)

    def inherit(self, earlier: Self) -> None:
        self.identity = copy.copy(earlier.identity)

    @property
    def transcript(self) -> str | None:
        """The transcript that is being read."""
        return self.identity.transcript if self.is_identified else None

    def follow(self, transcript: str | None) -> None:
        """Read on in this transcript, from where it ended at the mark."""
        self.identity.transcript = transcript
        self.offset = self.sizes_at_mark.get(transcript, 0) if transcript else 0

    def set_session(self, session: str | None) -> None:
        self.identity.session = session
        self.session = session
