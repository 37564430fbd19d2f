"""What keeps a ticket from starting, apart from the other tickets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from dispatcher.backlog.order import got_through
from dispatcher.backlog.steps import Standing
from dispatcher.backlog.tickets import Ticket
from dispatcher.gate.claims import Owners
from dispatcher.gate.overlap import Reader
from dispatcher.lifecycle.context import Context
from dispatcher.model.backlog import Outcome
from dispatcher.model.listing import listed
from dispatcher.project import Project
from dispatcher.store.markers import Marker

_WAITS_FOR_SOMEONE = 6
_MOST_IN_A_ROW = 3


@dataclass(frozen=True)
class Bar:
    detail: str
    exit_code: int = 0  # That of a `run` that ends with it still there.


def of_others(
    context: Context, project: Project, tickets: Sequence[Ticket], others: Sequence[Marker]
) -> dict[str, Bar]:
    """Return the bars that dispatches outside the backlog put up, by ticket. `others` are the live ones."""
    claims = [marker.claim() for marker in others]
    wanted = {ticket.id: ticket.brief.claim() for ticket in tickets} if others else {}
    reader = Reader(project.repo.main, [*claims, *wanted.values()], project.config.shared_paths)
    owners = Owners(reader, claims, are_live=True)
    bars = {}
    for name, claim in wanted.items():
        for clash in owners.clashes(claim)[:1]:
            detail = f"its {clash.field.replace('_', ' ')} is held by {clash.owner}, outside this backlog"
            bars[name] = Bar(f"{detail}; `land` or `close` that", _WAITS_FOR_SOMEONE)
    live_ids = {marker.id for marker in others}
    for ticket in tickets:
        for name in ticket.after_others:
            closed = context.ledger.closed.all_called(name)
            if name in live_ids or not any(got_through(context, marker) for marker in closed):
                bars[ticket.id] = Bar(
                    f"it comes after {name}, outside this backlog; land that", _WAITS_FOR_SOMEONE
                )
    return bars


class Brake:
    """Stops new tickets once three in a row have come to need a person: the fault is likely to be shared."""

    def __init__(self) -> None:
        self._in_a_row: list[str] = []

    def note_change(self, ticket_id: str, outcome: Outcome) -> None:
        if outcome is Outcome.NEEDS_YOU:
            self._in_a_row.append(ticket_id)
        elif ticket_id in self._in_a_row:
            self._in_a_row.remove(ticket_id)  # A person has mended it.
        elif outcome in (Outcome.LANDED, Outcome.DONE) and not self.bar:
            self._in_a_row.clear()

    @property
    def bar(self) -> Bar | None:
        if len(self._in_a_row) < _MOST_IN_A_ROW:
            return None
        return Bar(f"nothing new starts, since {listed(self._in_a_row)} came to need you in a row")


def of_usage_limits(standings: Mapping[str, Standing]) -> dict[str, Bar]:
    """Return the bars by runtime."""
    return {
        standing.limited_runtime: Bar(f"{name} is at the usage limit of {standing.limited_runtime}")
        for name, standing in standings.items()
        if standing.limited_runtime
    }
