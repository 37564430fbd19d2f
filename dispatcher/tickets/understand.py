"""From a record to a ticket, by the table of key names."""

from typing import Any

from dispatcher.brief.paths import read_footprint
from dispatcher.brief.text import normalise
from dispatcher.reading.names import fold, quoted
from dispatcher.tickets import github, keys
from dispatcher.tickets.body import read_body
from dispatcher.tickets.links import read_links
from dispatcher.tickets.prose import as_markdown, is_sentence, sections
from dispatcher.tickets.record import Record, as_list, find, find_key, find_text, status_of
from dispatcher.tickets.ticket import Link, Ticket


def understand(record: Record) -> Ticket:
    values = record.values
    own_key = find_text(values, keys.ID)
    key = record.key_prefix + own_key if own_key else record.default_key
    body = _body(record)
    ticket = Ticket(key, _text(record, body), record.place, status_of(values))
    if record.markdown is None:
        ticket.closes = github.issue_of(values)
    ticket.other_names = [ticket.closes, *_subtask_names(values, key)]

    lines = read_body(body)
    ticket.intent = as_markdown(find(values, keys.INTENT)) or lines.intent
    _set_footprint(ticket, _listed_footprint(values) or lines.footprint)

    links = read_links(values)
    waits_for = links.waits_for + [Link(name) for name in lines.blockers]
    ticket.waits_for = _with_prefix(waits_for, record.key_prefix)
    ticket.holds_up = _with_prefix(links.holds_up, record.key_prefix)
    for kind in links.unknown_kinds:
        ticket.warnings.append(f"its link of the unknown kind {quoted(kind)} is taken not to block")
    for prose in lines.unread_blockers:
        ticket.warnings.append(
            f"it is blocked by {quoted(prose)}, which names no ticket, so it will not wait"
        )
    return ticket


def _body(record: Record) -> str:
    if record.markdown is not None:
        return normalise(record.markdown)
    return as_markdown(find(record.values, keys.BODY))


def _text(record: Record, body: str) -> str:
    """Return the title as a heading, the body, and then whatever else the ticket says."""
    values = record.values
    rows: list[tuple[str, ...]] = [keys.ID, keys.TITLE, keys.INTENT]
    if record.markdown is None:
        rows.append(keys.BODY)
    used = {find_key(values, row) for row in rows}
    rest = {key: value for key, value in values.items() if key not in used}
    for key in values:
        if fold(key) in keys.STATUS and not is_sentence(values[key]):
            del rest[key]
    title = " ".join(as_markdown(find(values, keys.TITLE)).split("\n"))
    parts = [f"# {title}" if title else "", body, *sections(rest)]
    return "\n\n".join(part for part in parts if part)


def _subtask_names(values: dict[str, Any], key: str) -> list[str]:
    """Return names such as `3.2`. A subtask is built with its task, so its name stands for that."""
    subtasks = [one for one in as_list(find(values, keys.SUBTASKS)) if isinstance(one, dict)]
    return [f"{key}.{find_text(subtask, keys.ID)}" for subtask in subtasks]


def _listed_footprint(values: dict[str, Any]) -> str:
    return "\n".join(str(item) for item in as_list(find(values, keys.FOOTPRINT)))


def _set_footprint(ticket: Ticket, written: str) -> None:
    """Take a footprint whole or not at all, since a part of one would fence the agent out of the rest."""
    footprint = read_footprint(written)
    if footprint.faults:
        ticket.warnings.append(f"its footprint is not used: {footprint.faults[0]}")
    else:
        ticket.footprint = footprint.patterns


def _with_prefix(links: list[Link], prefix: str) -> list[Link]:
    return [Link(prefix + link.name, link.is_closed) for link in links]
