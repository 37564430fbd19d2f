"""Which tickets go into a backlog, and what each comes after."""

import re
from collections import defaultdict
from dataclasses import dataclass

from dispatcher.brief.derive import slug
from dispatcher.model.errors import BadInput
from dispatcher.reading.names import quoted
from dispatcher.tickets.ticket import Link, Status, Ticket

_PLAIN_KEY = re.compile(r"\w+(?:[.-]\w+)*")


@dataclass
class Entry:
    ticket: Ticket
    after: list[str]


@dataclass
class Order:
    entries: list[Entry]
    warnings: list[str]


def put_in_order(tickets: list[Ticket], assume_closed: bool) -> Order:
    """Return the tickets that can be built, each with the open tickets that block it.

    One that waits for a ticket which is not here is left out, and so is all that waits for it in turn,
    unless `assume_closed`. Work is then never started before what it needs.
    """
    by_name = _by_name(tickets)
    after: dict[str, list[str]] = {ticket.key: [] for ticket in tickets if ticket.status is not Status.CLOSED}
    left_out: dict[str, str] = {}  # why, by key
    for ticket in tickets:
        if ticket.status is Status.CLOSED:
            continue
        for link in ticket.waits_for:
            if blocker := by_name.get(link.name.lower()):
                _add_wait(after, ticket, blocker)
            elif namesake := _namesake(link, by_name):
                left_out[ticket.key] = (
                    f"it waits for {quoted(link.name)}, which may be {namesake.key} or another repository's; "
                    "add `url` to gh's --json, which tells them apart"
                )
            elif not link.is_closed and not assume_closed:
                left_out[ticket.key] = (
                    f"it waits for {quoted(link.name)}, which is not in the input; "
                    "add that, or pass --assume-closed if it is closed"
                )
        for link in ticket.holds_up:
            if blocked := by_name.get(link.name.lower()):
                _add_wait(after, blocked, ticket)
        if ticket.status is Status.PUT_OFF:
            left_out[ticket.key] = "it is deferred"
    _leave_out_those_behind(after, left_out)

    entries = []
    for ticket in tickets:
        if ticket.key in after and ticket.key not in left_out:
            entries.append(Entry(ticket, list(dict.fromkeys(after[ticket.key]))))
    warnings = [f"{key} is left out: {why}" for key, why in left_out.items()]
    if closed := len(tickets) - len(after):
        warnings.append(f"closed, and left out: {closed} of {len(tickets)} tickets")
    return Order(entries, warnings)


def _by_name(tickets: list[Ticket]) -> dict[str, Ticket]:
    """Return the tickets by each of their names in lower case, and give each a key that `after` can hold."""
    by_name = {name.lower(): ticket for ticket in tickets for name in ticket.other_names}
    by_slug: dict[str, Ticket] = {}
    for ticket in tickets:
        if not ticket.key:
            raise BadInput(f"{ticket.place} has no id; export each ticket's number, key or id too")
        first = by_slug.setdefault(slug(ticket.key), ticket)
        if first is not ticket:
            raise BadInput(f"{ticket.place} has the id {quoted(ticket.key)}, as has {first.place}; keep one")
        by_name[ticket.key.lower().removeprefix("#")] = ticket
        if not _PLAIN_KEY.fullmatch(ticket.key):
            ticket.key = slug(ticket.key)
    return by_name


def _namesake(link: Link, by_name: dict[str, Ticket]) -> Ticket | None:
    """For a link to `owner/repo#12`, return the open issue 12 if its own repository is unknown."""
    repo, _, number = link.name.rpartition("#")
    ticket = by_name.get(number)
    if repo and ticket and ticket.closes == number and ticket.status is not Status.CLOSED:
        return ticket
    return None


def _add_wait(after: dict[str, list[str]], blocked: Ticket, blocker: Ticket) -> None:
    if blocked is not blocker and blocked.key in after and blocker.key in after:
        after[blocked.key].append(blocker.key)


def _leave_out_those_behind(after: dict[str, list[str]], left_out: dict[str, str]) -> None:
    behind = defaultdict(list)
    for key, blockers in after.items():
        for blocker in blockers:
            behind[blocker].append(key)
    pending = list(left_out)
    while pending:
        blocker = pending.pop()
        for key in behind[blocker]:
            if key not in left_out:
                left_out[key] = f"it waits for {blocker}, which is left out"
                pending.append(key)
