"""Start a typed brief: what is known filled in, and a placeholder for each thing that is not."""

import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import yaml

from dispatcher.brief.derive import DERIVED, current_branch, slug
from dispatcher.brief.fields import Field, Fields, Kind, distinct_fields, known_fields
from dispatcher.brief.text import normalise, spell_out
from dispatcher.model.errors import BadInput
from dispatcher.project import Project, Role
from dispatcher.reading.names import fold, hint, quoted
from dispatcher.system.git import git_maybe
from dispatcher.tickets.read import read_ticket

PLACEHOLDER = "<set-me>"
_NEEDS_ESCAPING = re.compile("[\u2028\u2029\ufffe\uffff]")
_RESEARCH_BUDGET = {
    "tool_quota": "40",
    "write_budget": "2",
    "pacing_instruction": "With two calls left, stop reading and write.",
}


class Draft(NamedTuple):
    text: str
    unfilled: list[str]  # the keys that hold a placeholder


def new_brief(
    role_name: str, ticket: str | None, given: Mapping[str, object], review_of: str | None = None
) -> Draft:
    """Draft a typed brief for a role.

    `ticket` is a key, a file or `-`. `review_of` is the id of a dispatch to review. What is `given`, by
    typed key, wins over both.
    """
    project = Project.load()
    role = project.roles.get(role_name.lower())
    if not role:
        raise BadInput(f"there is no role {quoted(role_name)}{hint(role_name, project.roles)}")
    values: dict[str, object] = {"role": role.name}
    if review_of:
        values |= _from_dispatch(review_of, role, project)
    values |= _from_ticket(ticket)
    values |= _filled(given)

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
            entries.append(_entry(field.key, values[field.key]))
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


def _from_ticket(ticket: str | None) -> dict[str, object]:
    """Return the ticket's key, and its text as the spec if it is a file."""
    if not ticket:
        return {}
    if not _names_a_file(ticket):
        return {"ticket": ticket}
    from_file = read_ticket(ticket)
    return _filled({"ticket": from_file.key, "spec": from_file.text})


def _names_a_file(ticket: str) -> bool:
    if ticket == "-" or os.path.isfile(ticket):
        return True
    # A mistyped path is to be an error, and not a ticket's key.
    return ticket.startswith((".", "/", "~")) or ticket.endswith((".md", ".json", ".txt"))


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


def _entry(key: str, value: object) -> str:
    """Write a key and its value as YAML that is easy to edit."""
    if isinstance(value, list | tuple):
        return _dump({key: [spell_out(str(item)) for item in value]})
    text = spell_out(normalise(str(value)))
    if "\n" in text and not _NEEDS_ESCAPING.search(text):
        return _literal_block(key, text)
    if text.isascii() and text.isdigit():
        return f"{key}: {text}"
    return _dump({key: text})


def _literal_block(key: str, text: str) -> str:
    """Write text below a `|`. PyYAML would squeeze it into one quoted line if it held a tab."""
    header = "|2" if text[0].isspace() else "|"
    lines = [f"  {line}" if line else "" for line in text.split("\n")]
    return "\n".join([f"{key}: {header}", *lines])


def _dump(entry: Mapping[str, object]) -> str:
    return yaml.safe_dump(entry, allow_unicode=True, width=sys.maxsize).rstrip("\n")
