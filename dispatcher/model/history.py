"""What `log` and `diff` return. Each field is a key of the JSON, and is listed in docs/history.md."""

from dataclasses import dataclass, field

from dispatcher.model.checks import CheckResult, ReviewVerdict
from dispatcher.model.states import State
from dispatcher.model.usage import Usage

# The outcomes that are not the state of a dispatch's last turn.
LANDED = "landed"
CLOSED = "closed"  # Before its last turn was over.
ROLLED_BACK = "rolled-back"


@dataclass(slots=True)
class LoggedTurn:
    turn: int
    gated: bool
    started_at: str | None
    seconds: float | None
    text: str
    reply: str | None
    state: State
    detail: str
    verdict: ReviewVerdict | None
    checks: list[CheckResult]
    usage: Usage | None  # The dispatch's, up to the end of this turn.
    transcript: str | None


@dataclass(slots=True)
class LoggedDispatch:
    id: str
    outcome: str
    live: bool
    ticket: str | None
    role: str | None
    runtime: str | None
    branch: str | None
    started_at: str
    closed_at: str | None
    seconds: float
    turn: int  # The number of its last one.
    commits: int | None
    landed: str | None
    usage: Usage | None
    turns: list[LoggedTurn] | None = None  # Only if it was asked for by its id.


@dataclass
class Totals:
    dispatches: int
    seconds: float
    commits: int
    usage: Usage | None  # Of those dispatches whose usage is known.


@dataclass
class Log:
    dispatches: list[LoggedDispatch]
    totals: Totals


@dataclass
class Diff:
    """An agent's own changes, as two git trees that hold only the files which it changed."""

    id: str
    turn: int | None
    before: str
    after: str
    paths: list[str] = field(default_factory=list)
    not_stored: list[str] = field(default_factory=list)  # It changed these too, but git does not hold them.
    text: str = ""  # What git prints for the two trees.
