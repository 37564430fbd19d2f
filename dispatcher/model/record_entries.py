"""What an agent's record can say. Each runtime translates its own record into these."""

from dataclasses import dataclass

from dispatcher.model.api_errors import ApiError
from dispatcher.model.states import State


@dataclass
class Prompt:
    """The agent took this from its composer, as one turn."""

    text: str
    fault: str = ""  # Why it did not arrive as it should, such as a command that did not run; with the fix.
    local: bool = False  # A command of the CLI's own, with no model turn.
    at: float = 0  # Epoch seconds, if the record says.


@dataclass
class Reply:
    """The model spoke, or with no text went on working."""

    text: str = ""


@dataclass
class Ended:
    """The agent came to the end of a turn."""

    state: State  # DONE, FAILED or INTERRUPTED.
    detail: str = ""
    local: bool = False  # The end of a local command.
    background: bool = False  # Work was started that may yet wake the agent.
    wake_at: float = 0  # When a scheduled wake-up is due.
    api_error: ApiError | None = None  # If it failed at the model's API, in a way that will pass.


@dataclass
class Paused:
    """The agent is at a usage limit, and will go on with the turn by itself."""

    resumes_at: float  # Epoch seconds.


@dataclass
class Rejected:
    """The agent took text from its composer and ran no turn."""

    detail: str
    unknown_command: bool = False


@dataclass
class Dropped:
    """The agent took the turn's text back out of its conversation. It counts until the next `Reply`."""


Entry = Prompt | Reply | Ended | Paused | Rejected | Dropped
