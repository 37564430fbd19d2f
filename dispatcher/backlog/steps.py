"""Where a ticket stands, and the step that comes next."""

from dataclasses import dataclass
from enum import StrEnum

from dispatcher.backlog.schedule import Stage
from dispatcher.model.backlog import Outcome
from dispatcher.model.hosts import LOCAL_HOST
from dispatcher.model.states import State


class Action(StrEnum):
    """Each value is the word that is shown while the step is taken."""

    START = "starting"
    CONFIRM = "confirming"  # The answer to its send was lost.
    RESUME = "resuming"
    RESUBMIT = "resubmitting"
    RETRY = "retrying"
    WAKE = "waking"
    GO_ON = "continuing"
    SEND_BACK = "sending back"
    REVIEW = "reviewing"
    LAND = "landing"
    CLOSE = "closing"


@dataclass(frozen=True)
class Step:
    """An action, and what it was decided on. It is not taken if that has changed meanwhile."""

    action: Action
    dispatch_id: str  # The ticket's own, or its reviewer's.
    token: str | None = None  # For a start: that of the ticket's last closed dispatch.
    turn: int = 0
    state: State | None = None
    review: str | None = None  # The report to send back.


@dataclass(frozen=True)
class Standing:
    stage: Stage
    outcome: Outcome
    activity: str
    detail: str = ""
    landed: str | None = None
    step: Step | None = None
    limited_runtime: str | None = None  # That of its agent, while this is at its usage limit.
    host: str = LOCAL_HOST  # That of the agent which is at work, or is to be sent back.


def running(stage: Stage, activity: str, detail: str = "", step: Step | None = None) -> Standing:
    return Standing(stage, Outcome.RUNNING, activity, detail, step=step)


def needs_you(detail: str, is_live: bool = True) -> Standing:
    stage = Stage.AT_REST if is_live else Stage.SET_ASIDE
    return Standing(stage, Outcome.NEEDS_YOU, Outcome.NEEDS_YOU, detail)
