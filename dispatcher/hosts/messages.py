"""What home asks of a host, and what comes back. Both ends run the same version."""

from dataclasses import dataclass, field

from msgspec import Struct

from dispatcher import __version__
from dispatcher.checks.worklog import End, Start
from dispatcher.lifecycle.closed import Closing
from dispatcher.model.claim import Claim
from dispatcher.model.dispatch import Dispatch
from dispatcher.model.errors import Finding
from dispatcher.model.events import Event
from dispatcher.model.history import Diff
from dispatcher.model.states import State
from dispatcher.model.turn import Turn

# Raise the number with any change to this file, or to the types that it names.
VERSION = f"{__version__}+3"


@dataclass
class File:
    content: bytes
    is_executable: bool = False


Files = dict[str, File]  # By their paths in home's checkout.


class _Call(Struct, tag=True, tag_field="verb"):
    """Each is answered with a picture of every dispatch that its request is about."""


class Look(_Call):
    pass


class Follow(_Call):
    """Is answered again at each change of any of this home's dispatches, until home hangs up."""


class Send(_Call):
    brief: str
    is_typed: bool
    inputs: Files
    base: str  # The host's name for it.
    base_commit: str
    start_commit: str
    target: str | None  # The host's full ref for it.
    others: list[Claim]
    runtime: str | None
    submit: bool
    receipt_timeout: float | None
    when_ready: float


class Say(_Call):
    text: str | None
    request: str  # A repeat has the same one.
    turn: int | None
    add_footprint: list[str]
    token_budget: int | None
    submit: bool
    receipt_timeout: float | None


class Answer(_Call):
    choice: str
    as_text: bool


class Peek(_Call):
    lines: int


class Interrupt(_Call):
    pass


class Resubmit(_Call):
    receipt_timeout: float | None


class Resume(_Call):
    fresh: bool


class Check(_Call):
    pass


class ShowDiff(_Call):
    turn: int | None


class Close(_Call):
    keep: bool
    force: bool
    only_ask: bool = False  # Refuse as `close` would, but close nothing.


class Forget(_Call):
    """Home has all of a closed dispatch, so its branch there and its copy of home's files can go."""


@dataclass(frozen=True)
class Post:
    """An agent that `run` needs."""

    role: str
    runtime: str | None  # The one that was asked for, if any was.
    owes_commits: bool


@dataclass(frozen=True)
class Fitness:
    """How a machine would fill a post."""

    runtime: str = ""
    problem: str = ""  # Why it cannot.
    stops_at_permissions: str = ""


class Vet(_Call):
    """Is about no dispatch, and is answered with the host's fitness for each post."""

    posts: list[Post]


class Tend(_Call):
    """A remedy of `run`. It is not taken unless the turn is still this one, in this state."""

    action: str
    turn: int
    state: State
    words: str | None = None  # Those of a send-back.


Call = (
    Look
    | Follow
    | Send
    | Say
    | Answer
    | Peek
    | Interrupt
    | Resubmit
    | Resume
    | Check
    | ShowDiff
    | Close
    | Forget
    | Vet
    | Tend
)


@dataclass
class Known:
    """A dispatch, and how much of it home has."""

    token: str
    id: str
    turn: int = 0
    event: int = 0  # By the host's numbers.
    tip: str | None = None
    output_sha256: str | None = None


@dataclass
class Request:
    version: str
    path: str
    home: str
    call: Call
    about: list[Known] = field(default_factory=list)
    settings: Files | None = None  # Home's `.dispatch/` as it is now.


@dataclass
class PicturedTurn:
    turn: Turn
    text: str
    start: Start | None
    end: End | None


@dataclass
class Picture:
    """A dispatch on its host: all that home did not have."""

    token: str
    taken_at: float
    is_underway: bool = False
    report: Dispatch | None = None  # None if the host has no such dispatch, or no turn of it yet.
    is_closed: bool = False
    turns: list[PicturedTurn] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    tip: str | None = None
    output_sha256: str | None = None
    output: bytes | None = None  # Unless home has that one.


@dataclass
class Failure:
    exit_code: int
    summary: str
    output: str = ""
    findings: list[Finding] = field(default_factory=list)


@dataclass
class Reply:
    """It is followed by a git pack, with the objects of its commits and trees."""

    pictures: list[Picture] = field(default_factory=list)
    failure: Failure | None = None
    warnings: list[str] = field(default_factory=list)
    screen: str = ""
    diff: Diff | None = None
    fitness: list[Fitness] = field(default_factory=list)
    closing: Closing | None = None
    saved: list[str] = field(default_factory=list)  # The commit of each ref that `closing` names.
