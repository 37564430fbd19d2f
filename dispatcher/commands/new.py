"""Start a typed brief: what is known filled in, and a placeholder for each thing that is not."""

import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import yaml

from dispatcher.brief.derive import DERIVED, current_branch, slug
from dispatcher.brief.fields import Field, Kind, known_fields
from dispatcher.brief.text import normalise, spell_out
from dispatcher.model.errors import BadInput
from dispatcher.project import Project, Role
from dispatcher.reading.names import fold, hint, quoted
from dispatcher.system.git import git_maybe
from dispatcher.tickets.read import read_ticket

PLACEHOLDER = "<set-me>"
_RESEARCH_BUDGET = {
    "tool_quota": "40",
    "write_budget": "2",
    "pacing_instruction": "With two calls left, stop reading and write.",
}


class Draft(NamedTuple):
    text: str
    unfilled: list[str]


def new_brief(
    role_name: str, ticket: str | None, given: Mapping[str, object], review_of: str | None = None
) -> Draft:
    """`ticket` is a key, a file or `-`. What is `given`, by typed key, wins over it and over `review_of`."""
    project = Project.load()
    role = project.roles.get(role_name.lower())
    if not role:
        raise BadInput(f"there is no role {quoted(role_name)}{hint(role_name, project.roles)}")
    values: dict[str, object] = {"role": role.name}
    if review_of:
        if not role.detached or role.name == "researcher":
            raise BadInput(f"--from starts a review, which a {role.name} does not do; use --role reviewer")
        from dispatcher.lifecycle.review_brief import review_fields

        values |= _filled(review_fields(project, review_of))
    values |= _from_ticket(ticket) | _filled(given)

    genre = str(values.get("genre", role.genre)).lower()
    if genre not in project.config.genres:
        raise BadInput(f"there is no genre {quoted(genre)}{hint(genre, project.config.genres)}")
    known = known_fields(project.field_names())
    wanted = {known[fold(name)].key for name in (*role.required, *project.config.genres[genre])} - {*DERIVED}
    if role.name == "researcher":
        values = _as_research(values)
        wanted = (wanted | {"role", "thread_id"}) - {"base"}
    else:
        values = _default_base(role, project) | values
        wanted |= {"base"} if "dispatch_id" in values else {"base", "ticket"}

    # The spec can run to pages, so it comes last, where it hides no placeholder.
    fields = sorted(
        dict.fromkeys(known.values()), key=lambda field: (field.key == "spec", field.key != "role")
    )
    lines = [_entry(field, values.get(field.key)) for field in fields if field.key in {*wanted, *values}]
    return Draft("\n".join(lines) + "\n", [field.key for field in fields if field.key in wanted - {*values}])


def save(draft: Draft, path: Path) -> None:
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


def _from_ticket(ticket: str | None) -> dict[str, object]:
    if ticket and (ticket == "-" or os.path.isfile(ticket) or re.search(r"^[./~]|\.(md|json|txt)$", ticket)):
        key, text = read_ticket(ticket)
        return _filled({"ticket": key, "spec": text})
    return _filled({"ticket": ticket})


def _default_base(role: Role, project: Project) -> dict[str, object]:
    """A reviewer's base is the one that the builder had, which the branch here says nothing about."""
    if role.detached:
        return {}
    here = project.repo.here
    return _filled({"base": current_branch(here) or git_maybe(here, "rev-parse", "--verify", "HEAD")})


def _as_research(values: dict[str, object]) -> dict[str, object]:
    research = {**_RESEARCH_BUDGET, **values}
    research["role"] = research.pop("angle", None)
    if thread := research.pop("ticket", None):
        research["thread_id"] = thread
        research.setdefault("output_path", f"research/{slug(str(thread))}/report.md")
    return _filled(research)


def _entry(field: Field, value: object) -> str:
    if value is None:
        placeholder = f"[{PLACEHOLDER}]" if field.kind in (Kind.PATHS, Kind.POINTS) else PLACEHOLDER
        return f"{field.key}: {placeholder}  # {field.about}"
    if isinstance(value, list | tuple):
        return _dump({field.key: [spell_out(str(item)) for item in value]})
    text = spell_out(normalise(str(value)))
    # PyYAML would squeeze a ticket with one tab or trailing space into a single quoted line.
    if "\n" in text and not re.search("[\u2028\u2029\ufffe\uffff]", text):
        body = "\n".join(line and f"  {line}" for line in text.split("\n"))
        return f"{field.key}: {'|2' if text[0].isspace() else '|'}\n{body}"
    return f"{field.key}: {text}" if text.isascii() and text.isdigit() else _dump({field.key: text})


def _dump(entry: Mapping[str, object]) -> str:
    return yaml.safe_dump(entry, allow_unicode=True, width=sys.maxsize).rstrip("\n")
