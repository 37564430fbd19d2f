"""A ticket, whichever tracker it came from."""

from dataclasses import dataclass, field
from enum import Enum, auto


class Status(Enum):
    OPEN = auto()
    PUT_OFF = auto()
    CLOSED = auto()


@dataclass(frozen=True)
class Link:
    """Another ticket, as this one names it."""

    name: str
    is_closed: bool = False  # Some trackers say so in the link, which helps if that ticket is not at hand.


@dataclass
class Ticket:
    key: str
    text: str  # Markdown, with all that people wrote in it
    place: str  # where it was read, for messages
    status: Status = Status.OPEN
    closes: str = ""  # as a brief's `closes`
    footprint: list[str] = field(default_factory=list)
    intent: str = ""
    waits_for: list[Link] = field(default_factory=list)
    holds_up: list[Link] = field(default_factory=list)
    other_names: list[str] = field(default_factory=list)  # by which a link may name it
    warnings: list[str] = field(default_factory=list)


@dataclass
class Tickets:
    """All that a file or a folder holds."""

    name: str
    tickets: list[Ticket]
    is_list: bool  # even a list of one
    warnings: list[str]
