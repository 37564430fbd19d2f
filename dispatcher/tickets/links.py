"""Which of a ticket's links block. A parent, a child or a related ticket does not."""

from dataclasses import dataclass, field
from typing import Any

from dispatcher.brief.values import list_entries
from dispatcher.reading.names import fold
from dispatcher.tickets import github, keys
from dispatcher.tickets.record import as_list, find, find_text, flattened, status_of
from dispatcher.tickets.ticket import Link, Status


@dataclass
class Links:
    waits_for: list[Link] = field(default_factory=list)
    holds_up: list[Link] = field(default_factory=list)
    unknown_kinds: list[str] = field(default_factory=list)


def read_links(values: dict[str, Any]) -> Links:
    links = Links()
    # Without its own URL, a ticket cannot tell its repository from another.
    has_url = bool(find_text(values, keys.URL))
    for key, value in values.items():
        for item in as_list(value):
            if fold(key) in keys.WAITS_FOR:
                links.waits_for += _blocking(item, keys.BLOCKER, has_url, links)
            elif fold(key) in keys.HOLDS_UP:
                links.holds_up += _blocking(item, keys.BLOCKED, has_url, links)
            elif fold(key) in keys.JIRA_LINKS and isinstance(item, dict):
                _add_jira_link(item, links)
    return links


def _blocking(item: Any, other_end: tuple[str, ...], with_repo: bool, links: Links) -> list[Link]:
    """Return what one item of a list of links names, unless it is of a kind that does not block."""
    if not isinstance(item, dict):
        return _links_to(item, with_repo)
    kind = find_text(item, keys.LINK_KIND)
    if kind and fold(kind) not in keys.BLOCKING_KINDS:
        if fold(kind) not in keys.OTHER_KINDS:
            links.unknown_kinds.append(kind)
        return []
    return _links_to(find(item, other_end) or item, with_repo)


def _links_to(other: Any, with_repo: bool = False) -> list[Link]:
    """Return links to a ticket that is given whole, or to those that a text names."""
    if isinstance(other, dict):
        values = flattened(other)
        name = (with_repo and github.issue_of(values)) or find_text(values, keys.ID)
        return [Link(name or "a ticket with no id", status_of(values) is Status.CLOSED)]
    names = list_entries(str(other)) if other else []
    return [Link(name.removeprefix("#")) for name in names if name.lower() != "none"]


def _add_jira_link(link: dict[str, Any], links: Links) -> None:
    """Add a link of Jira's. Its type has a phrase for each direction, such as `is blocked by`."""
    kind = link.get("type")
    if not isinstance(kind, dict):
        return
    inward = _links_to(link.get("inwardIssue"))
    outward = _links_to(link.get("outwardIssue"))
    phrases = {fold(find_text(kind, [key])) for key in ("name", "inward", "outward")}
    if phrases & {"blocks", "isblockedby"}:
        links.waits_for += inward
        links.holds_up += outward
    elif fold(find_text(kind, ["outward"])) == "dependson":
        links.waits_for += outward
        links.holds_up += inward
