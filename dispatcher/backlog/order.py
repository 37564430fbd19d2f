"""What each ticket comes after, and whose footprint it meets: from the briefs to the schedule's tasks."""

import graphlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache

from dispatcher.backlog.schedule import Task, longest_chain_first
from dispatcher.backlog.tickets import Ticket
from dispatcher.gate.overlap import Index, Owned, Reader
from dispatcher.landing.candidates import is_finished, sent_turn
from dispatcher.lifecycle.context import Context
from dispatcher.model.checks import Delivers
from dispatcher.model.errors import Finding
from dispatcher.project import Project
from dispatcher.reading.names import did_you_mean, quoted
from dispatcher.store import markers
from dispatcher.store.markers import Marker

RULE = "after"
_MOST_SUGGESTIONS = 20


def _folded(name: str) -> str:
    return name.casefold().removeprefix("#")


def resolve_names(context: Context, tickets: Sequence[Ticket]) -> list[Finding]:
    """Fill in what each ticket comes after. Returns a finding for each unknown name, and for a cycle."""
    by_name = defaultdict(list)
    for ticket in tickets:
        for name in {_folded(name) for name in (ticket.id, ticket.key) if name}:
            by_name[name].append(ticket.id)
    others = cache(lambda: _other_dispatches(context))
    findings: list[Finding] = []
    for ticket in tickets:
        for name in ticket.brief.after:
            if named := by_name.get(_folded(name)):
                # Several briefs may share a ticket. One that names only itself is a cycle.
                ticket.after += tuple([one for one in named if one != ticket.id] or named)
            elif other := others().get(_folded(name)):
                ticket.after_others += (other,)
            else:
                hint = did_you_mean(_folded(name), by_name) if len(findings) < _MOST_SUGGESTIONS else ""
                problem = f"{quoted(name)} is no ticket of this backlog, nor a live or landed dispatch"
                findings.append(ticket.brief.finding(RULE, problem + (hint or "; add or remove it"), "after"))
    return findings + _cycle(tickets)


def _other_dispatches(context: Context) -> dict[str, str]:
    """Return the ids of the dispatches that are live or have got through, by each of their names."""
    through = [marker for marker in context.ledger.closed.newest_first() if got_through(context, marker)]
    found: dict[str, str] = {}
    for marker in (*markers.live(context.repo), *through):
        for name in filter(None, (marker.id, marker.ticket)):
            found.setdefault(_folded(name), marker.id)
    return found


def got_through(context: Context, closed: Marker) -> bool:
    """Whether a closed dispatch has landed, or was done and owed no commits."""
    if landing := context.ledger.landings.get(closed.token):
        return landing.is_logged
    turn = sent_turn(context.ledger, closed) if closed.delivers is Delivers.REPLY else None
    return turn is not None and is_finished(turn)


def _cycle(tickets: Sequence[Ticket]) -> list[Finding]:
    try:
        graphlib.TopologicalSorter({ticket.id: ticket.after for ticket in tickets}).prepare()
    except graphlib.CycleError as error:
        ids = error.args[1][::-1]
        brief = next(ticket.brief for ticket in tickets if ticket.id == ids[0])
        return [brief.finding(RULE, f"this is a cycle: {' after '.join(ids)}; remove one of those", "after")]
    return []


def tasks_of(project: Project, tickets: Sequence[Ticket]) -> list[Task]:
    """Return the tasks of a backlog that has passed the gate, in the order in which they get slots."""
    meets = _overlaps(project, tickets)
    tasks = []
    for ticket in tickets:
        patterns = frozenset(ticket.brief.claim().footprint)
        tasks.append(Task(ticket.id, ticket.after, patterns, meets(patterns)))
    return longest_chain_first(tasks)


def _overlaps(project: Project, tickets: Sequence[Ticket]) -> Callable[[frozenset[str]], frozenset[str]]:
    """Return a function from a footprint to all the patterns of the backlog that overlap it."""
    claims = [ticket.brief.claim() for ticket in tickets]
    reader = Reader(project.repo.main, claims, project.config.shared_paths)
    index = Index()
    for pattern in {pattern for claim in claims for pattern in claim.footprint}:
        for glob in reader.globs(pattern):
            index.add(Owned("", pattern, glob))

    @cache
    def of_pattern(pattern: str) -> frozenset[str]:
        return frozenset(met.pattern for glob in reader.globs(pattern) for met in index.overlapping(glob))

    return cache(lambda patterns: frozenset().union(*map(of_pattern, patterns)))
