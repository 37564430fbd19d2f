"""Events: what happened to a dispatch, in order. `wait` and every reaction read them."""

from dataclasses import dataclass
from enum import StrEnum

from dispatcher.model.dialogs import Dialog
from dispatcher.model.states import State


class EventKind(StrEnum):
    CAME_TO_REST = "came-to-rest"  # By the agent's word the turn is done or parked. That is not verified yet.
    CHECKS_DUE = "checks-due"  # Its work is verified, and the project's checks are to be run on it.
    CHANGED = "changed"  # The turn has a new state, or a new dialog.
    LANDED = "landed"  # Its work is on the target.


@dataclass
class Event:
    kind: EventKind
    token: str  # That of its dispatch's marker.
    turn: int
    at: float
    state: State
    detail: str = ""
    dialog: Dialog | None = None
    retrying: bool = False  # The turn is being sent back to the agent.
    landed: str | None = None  # The commit.
    id: int = 0  # Its place in the table of events, once it is stored.
