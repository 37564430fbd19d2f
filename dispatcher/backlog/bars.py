"""What keeps a ticket from starting, apart from the other tickets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from dispatcher.backlog.order import got_through
from dispatcher.backlog.steps import Standing
from dispatcher.backlog.tickets import Ticket
from dispatcher.gate.claims import Clash, Owners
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


def _clashes(project: Project, tickets: Sequence[Ticket], holders: Sequence[Marker]) -> dict[str, Clash]:
    """Return, by ticket, something that it wants and one of these live dispatches has."""
    claims = [marker.claim() for marker in holders]
    wanted = {ticket.id: ticket.brief.claim() for ticket in tickets} if holders else {}
    reader = Reader(project.repo.main, [*claims, *wanted.values()], project.config.shared_paths)
    owners = Owners(reader, claims, are_live=True)
    return {name: clashes[0] for name, claim in wanted.items() if (clashes := owners.clashes(claim))}


def of_widened(project: Project, tickets: Sequence[Ticket], widened: Sequence[Marker]) -> dict[str, Bar]:
    """Return the bars of the backlog's own dispatches that hold more files than their tickets say."""
    clashes = _clashes(project, tickets, widened)
    return {name: Bar(f"its footprint overlaps {clash.owner}") for name, clash in clashes.items()}


def of_others(
    context: Context, project: Project, tickets: Sequence[Ticket], others: Sequence[Marker]
) -> dict[str, Bar]:
    """Return the bars that dispatches outside the backlog put up, by ticket. `others` are the live ones."""
    bars = {}
    for name, clash in _clashes(project, tickets, others).items():
        detail = f"its {clash.field.replace('_', ' ')} is held by {clash.owner}, outside this backlog"
        bars[name] = Bar(f"{detail}; `land` or `close` that", _WAITS_FOR_SOMEONE)
    live_ids = {marker.id for marker in others}
    for ticket in tickets:
        for name in ticket.after_others:
            if name in live_ids or not _is_there_for(context, name, ticket):
                detail = f"it comes after {name}, outside this backlog; land that on its target"
                bars[ticket.id] = Bar(detail, _WAITS_FOR_SOMEONE)
    return bars


def _is_there_for(context: Context, closed_id: str, ticket: Ticket) -> bool:
    """Whether a closed dispatch has got through, with its commits where the ticket starts."""
    for marker in context.ledger.closed.all_called(closed_id):
        landing = context.ledger.landings.get(marker.token)
        is_lacking = landing and ticket.target and not ticket.target.holds(context.repo, landing.commit)
        if got_through(context, marker) and not is_lacking:
            return True
    return False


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


def of_usage_limits(standings: Mapping[str, Standing]) -> dict[tuple[str, str], Bar]:
    """Return the bars by host and runtime. Each host has its own login."""
    return {
        (standing.host, runtime): Bar(f"{name} is at the usage limit of {runtime}")
        for name, standing in standings.items()
        if (runtime := standing.limited_runtime)
    }
