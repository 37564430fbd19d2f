"""Start a typed brief or a backlog: what is known filled in, and a placeholder for each thing that is not."""

import dataclasses
import os
from collections.abc import Mapping
from pathlib import Path

from dispatcher.brief.derive import DERIVED, current_branch, slug
from dispatcher.brief.fields import Field, Fields, Kind, distinct_fields, known_fields
from dispatcher.model.errors import BadInput
from dispatcher.project import Project, Role
from dispatcher.reading.names import fold, hint, quoted
from dispatcher.system.git import git_maybe
from dispatcher.tickets import yaml_text
from dispatcher.tickets.order import put_in_order
from dispatcher.tickets.read import JSON_SUFFIXES, MARKDOWN_SUFFIXES, read_tickets
from dispatcher.tickets.ticket import Status, Ticket, Tickets
from dispatcher.tickets.yaml_text import indented

PLACEHOLDER = "<set-me>"
_OF_ONE_BRIEF = ("ticket", "spec", "dispatch_id", "output_path")
_FILE_ENDINGS = (*MARKDOWN_SUFFIXES, *JSON_SUFFIXES, ".txt", "/")
_RESEARCH_BUDGET = {
    "tool_quota": "40",
    "write_budget": "2",
    "pacing_instruction": "With two calls left, stop reading and write.",
}


@dataclasses.dataclass
class Draft:
    text: str
    unfilled: list[str]  # the keys that hold a placeholder
    warnings: list[str] = dataclasses.field(default_factory=list)
    is_backlog: bool = False


def new_brief(
    role_name: str,
    ticket: str | None,
    given: Mapping[str, object],
    review_of: str | None = None,
    assume_closed: bool = False,
) -> Draft:
    """Draft a typed brief for a role, or a backlog if there is a list of tickets.

    `ticket` is a key, a file, a folder or `-`. `review_of` is the id of a dispatch to review. What is
    `given`, by typed key, wins over both. In a backlog it is the defaults.
    """
    project = Project.load()
    role = project.roles.get(role_name.lower())
    if not role:
        raise BadInput(f"there is no role {quoted(role_name)}{hint(role_name, project.roles)}")
    given = _filled(given)
    values: dict[str, object] = {"role": role.name}
    if review_of:
        values |= _from_dispatch(review_of, role, project)
    if not ticket or not _names_a_file(ticket):
        return _one_brief(values | _filled({"ticket": ticket}) | given, role, project)

    found = read_tickets(ticket)
    if found.is_list:
        return _backlog(found, given, role, project, assume_closed)
    (only,) = found.tickets
    blockers = [link.name for link in only.waits_for if not link.is_closed and not assume_closed]
    values |= _from_ticket(only, list(dict.fromkeys(blockers)), role)
    draft = _one_brief(values | given, role, project)
    draft.warnings = found.warnings + _warnings_of(only)
    if only.status is Status.CLOSED:
        draft.warnings.append(f"the ticket in {found.name} is closed")
    return draft


def _backlog(
    found: Tickets, given: Mapping[str, object], role: Role, project: Project, assume_closed: bool
) -> Draft:
    """Draft a fleet file, with a brief for each ticket that can be built."""
    if role.detached or not role.claims_ticket:
        raise BadInput(f"{found.name} is a list of tickets, and a {role.name} builds none; give one ticket")
    for key in _OF_ONE_BRIEF:
        if key in given:
            raise BadInput(f"{found.name} is a list of tickets, which cannot share one `{key}`; leave it out")
    order = put_in_order(found.tickets, assume_closed)
    if not order.entries:
        raise BadInput(f"{found.name} has no ticket to build: {order.warnings[0]}")

    known = known_fields(project.field_names())
    briefs = [_from_ticket(entry.ticket, entry.after, role) for entry in order.entries]
    shared = {"role": role.name, **_default_base(role, project), **given}
    required = _required_keys(role, str(given.get("genre", role.genre)).lower(), known, project)
    lacking = {key for key in required if any(key not in brief for brief in briefs)}
    defaults = _draft(known, shared, lacking)

    parts = ["defaults:", indented(defaults.text.removesuffix("\n")), "briefs:"]
    for brief in briefs:
        parts.append(indented(_draft(known, brief, set()).text, first="- "))
    warnings = found.warnings + order.warnings
    for kept in order.entries:
        warnings += _warnings_of(kept.ticket)
    return Draft("\n".join(parts), defaults.unfilled, warnings, is_backlog=True)


def _one_brief(values: dict[str, object], role: Role, project: Project) -> Draft:
    known = known_fields(project.field_names())
    genre = str(values.get("genre", role.genre)).lower()
    wanted = _required_keys(role, genre, known, project)
    if role.name == "researcher":
        values = _as_research(values)
        wanted |= {"role", "thread_id"}
        wanted.discard("base")
    else:
        values = _default_base(role, project) | values
        wanted.add("base")
        if "dispatch_id" not in values:
            wanted.add("ticket")  # The id is derived from it.
    return _draft(known, values, wanted)


def _required_keys(role: Role, genre: str, known: Fields, project: Project) -> set[str]:
    """Return the keys that the role and the genre require, apart from those that are derived."""
    genres = project.config.genres
    if genre not in genres:
        raise BadInput(f"there is no genre {quoted(genre)}{hint(genre, genres)}")
    keys = {known[fold(name)].key for name in role.required + genres[genre]}
    return keys.difference(DERIVED)


def _draft(known: Fields, values: Mapping[str, object], wanted: set[str]) -> Draft:
    """Write each value, and a placeholder for each wanted key that has none."""
    entries = []
    unfilled = []
    for field in sorted(distinct_fields(known), key=_position):
        if field.key in values:
            entries.append(yaml_text.entry(field.key, values[field.key]))
        elif field.key in wanted:
            entries.append(_placeholder(field))
            unfilled.append(field.key)
    return Draft("\n".join(entries) + "\n", unfilled)


def _position(field: Field) -> int:
    """Put the role first. The spec can run to pages, so it comes last, where it hides no placeholder."""
    return {"role": -1, "spec": 1}.get(field.key, 0)


def save(draft: Draft, path: Path) -> None:
    """Write a draft to a new file. One that exists is never replaced."""
    if path.suffix.lower() not in (".yaml", ".yml"):
        raise BadInput(f"a typed brief is YAML; end the name {path} with .yaml")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(draft.text)
    except OSError as error:
        raise BadInput(f"cannot create {path}: {error.strerror}; choose another name") from None


def _filled(values: Mapping[str, object]) -> dict[str, object]:
    return {key: value for key, value in values.items() if value}


def _from_dispatch(dispatch_id: str, role: Role, project: Project) -> dict[str, object]:
    """Return the values for a review of this dispatch."""
    if not role.detached or role.name == "researcher":
        raise BadInput(f"--from starts a review, which a {role.name} does not do; use --role reviewer")
    # This brings in the ledger and tmux, which no other use of `new` should wait for.
    from dispatcher.lifecycle.review_brief import review_fields

    return _filled(review_fields(project, dispatch_id))


def _from_ticket(ticket: Ticket, after: list[str], role: Role) -> dict[str, object]:
    values: dict[str, object] = {"ticket": ticket.key, "spec": ticket.text, "owner_intent": ticket.intent}
    # To shape or to review a ticket is not to build it.
    if role.claims_ticket and not role.detached:
        values |= {"closes": ticket.closes, "after": after, "footprint": ticket.footprint}
    return _filled(values)


def _warnings_of(ticket: Ticket) -> list[str]:
    return [f"{ticket.key or ticket.place}: {warning}" for warning in ticket.warnings]


def _names_a_file(ticket: str) -> bool:
    if ticket == "-" or os.path.isfile(ticket):
        return True
    if os.path.isdir(ticket):
        # `new T-1` is a key, even beside a folder of that name.
        return "/" in ticket or ticket.startswith(".") or not any(map(str.isdigit, ticket))
    # A mistyped path is to be an error, and not a ticket's key.
    return ticket.startswith((".", "/", "~")) or ticket.endswith(_FILE_ENDINGS)


def _default_base(role: Role, project: Project) -> dict[str, object]:
    """Return the branch or commit here as the base. A reviewer gets none: its base is the builder's."""
    if role.detached:
        return {}
    here = project.repo.here
    return _filled({"base": current_branch(here) or git_maybe(here, "rev-parse", "--verify", "HEAD")})


def _as_research(values: dict[str, object]) -> dict[str, object]:
    """Return the values as a research brief has them: the angle is its role, and the ticket its thread."""
    research = {**_RESEARCH_BUDGET, **values}
    research["role"] = research.pop("angle", None)
    if thread := research.pop("ticket", None):
        research["thread_id"] = thread
        research.setdefault("output_path", f"research/{slug(str(thread))}/report.md")
    return _filled(research)


def _placeholder(field: Field) -> str:
    is_list = field.kind in (Kind.PATHS, Kind.POINTS)
    value = f"[{PLACEHOLDER}]" if is_list else PLACEHOLDER
    return f"{field.key}: {value}  # {field.about}"
