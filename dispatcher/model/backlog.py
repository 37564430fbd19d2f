"""A ticket of a backlog as callers see it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from dispatcher.model.dispatch import TIMED_OUT, worst_exit_code


class Outcome(StrEnum):
    """docs/run.md says what each one means."""

    LANDED = "landed"
    DONE = "done"
    RUNNING = "running"
    QUEUED = "queued"
    NEEDS_YOU = "needs-you"


NEEDS_YOU_FIRST = (Outcome.NEEDS_YOU, Outcome.RUNNING, Outcome.QUEUED, Outcome.DONE, Outcome.LANDED)


@dataclass(frozen=True)
class TicketResult:
    ticket: str | None
    id: str
    outcome: Outcome
    landed: str | None = None
    detail: str = ""
    activity: str = ""  # A word for where it is, such as "checking". It is not in the JSON.
    exit_code: int = 0  # That of a `run` that had only this ticket.

    def as_json(self) -> dict[str, object]:
        return {
            "ticket": self.ticket,
            "id": self.id,
            "outcome": self.outcome,
            "landed": self.landed,
            "detail": self.detail,
        }


def exit_code_of(results: Sequence[TicketResult]) -> int:
    codes = [result.exit_code for result in results]
    return TIMED_OUT if TIMED_OUT in codes else worst_exit_code(codes)


def timed_out(results: Sequence[TicketResult]) -> list[TicketResult]:
    """Return the results as a `run` gives them that has come to its timeout."""
    unfinished = (Outcome.RUNNING, Outcome.QUEUED)
    return [replace(one, exit_code=TIMED_OUT) if one.outcome in unfinished else one for one in results]
