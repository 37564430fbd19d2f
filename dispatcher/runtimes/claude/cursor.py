"""Where reading Claude Code's transcript has come to, and what must be remembered of it."""

from dataclasses import dataclass, field
from typing import Self

from dispatcher.runtimes.protocol import Cursor
from dispatcher.store import codec


@dataclass
class Option:
    label: str


@dataclass
class Question:
    """One question of an `AskUserQuestion` call, with the field names of that tool."""

    question: str
    options: list[Option]


@dataclass
class UsageLimit:
    """A request that was refused because the subscription is used up for now."""

    message: str
    hit_at: float  # Epoch seconds.
    lifts_at: float


@dataclass(kw_only=True)
class ClaudeCursor(Cursor):
    config_dir: str
    status_file: str
    marked_at: float  # Epoch seconds.

    transcript: str | None = None  # None until the agent has begun one.
    # A session with no transcript yet. The status file names it too, but goes with the agent.
    unbegun_session: str | None = None
    offset: int = 0
    news_from: str = ""  # An ISO time. A conversation that is reopened has older records, which are no news.
    last_written: str = ""  # The ISO time of the last record that was read.
    first_session: str | None = None  # That with which the process began. `/clear` does not change it.

    prompt_id: str | None = None  # That of the last prompt.
    turn_is_open: bool = False
    has_last_word: bool = False  # The model's last reply called no tool.
    ended_early: bool = False  # The `Stop` hook told of the turn's end, so the transcript need not.
    started_background_work: bool = False
    questions: list[Question] = field(default_factory=list)  # The last that the model asked.
    asked_at: float = 0

    # A limit, and the notice that Claude Code will wait for it to lift, come in either order.
    limit: UsageLimit | None = None
    will_wait: bool = False
    limit_is_told: bool = False  # As a pause, or as the turn's failure.

    # When each scheduled task is due, by its id. They outlast the turn that set them.
    wake_ups: dict[str, float] = field(default_factory=dict)

    @property
    def has_untold_limit(self) -> bool:
        return self.limit is not None and not self.limit_is_told

    @property
    def is_ahead_of_record(self) -> bool:
        return self.ended_early and not self.has_last_word

    def inherit(self, earlier: Self) -> None:
        self.wake_ups = dict(earlier.wake_ups)


def questions_in(value: object) -> list[Question]:
    """Return the questions that a model wrote. Claude Code shows none of a call that is malformed."""
    try:
        return codec.convert(value, list[Question])
    except ValueError:
        return []
