"""Values to the text of a brief, such that no value can forge a field or a snippet tag."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from dispatcher.brief.blocks import fenced
from dispatcher.brief.fields import Field, Fields, Kind, distinct_fields
from dispatcher.brief.parse import names_a_field
from dispatcher.brief.text import normalise
from dispatcher.brief.values import read_value
from dispatcher.project import Project, Role


class Piece(NamedTuple):
    """One or more lines of a rendered brief."""

    text: str
    key: str = ""  # the typed key that it came from, if any


def render(
    command_line: str, values: Mapping[str, str], known: Fields, role: Role, project: Project
) -> Iterator[Piece]:
    """Yield the text of a brief: the command, the fields, the role's contract and the snippets."""
    yield Piece(command_line, "command")
    for field in distinct_fields(known):
        if value := values.get(field.key):
            yield Piece(field_text(field, value, known), field.key)
    snippets = "\n".join(snippet.line for snippet in project.snippets_for(role))
    for paragraph in (role.contract, snippets):
        if paragraph:
            yield Piece("\n" + normalise(paragraph))


def field_text(field: Field, value: str, known: Fields) -> str:
    """Write a field plainly if it would read back the same, and otherwise in a fence, which is opaque."""
    could_forge = "[snippet:" in value.lower() or "·" in value
    if not could_forge:
        if field.kind is Kind.POINTS and _is_plain_list(value, known):
            ending = "\n" if "\n" in value else ""
            return f"{field.label}:\n{value}{ending}"
        if _fits_on_the_line(field, value):
            return f"{field.label}: {value}"
    return f"{field.label}:\n{fenced(value)}"


def _fits_on_the_line(field: Field, value: str) -> bool:
    if "\n" in value:
        return False
    # A ref holds no spaces, so a remark after one is a remark in a typed brief too.
    return field.kind is Kind.WORD or read_value(value, field.kind) == value


def _is_plain_list(value: str, known: Fields) -> bool:
    """Return whether each line is a `- ` and words, with nothing that reads as a field or a table."""
    for line in value.split("\n"):
        starts_with_word = line.startswith("- ") and line[2:3].isalpha()
        if not starts_with_word or line != line.rstrip():
            return False
        if "|" in line or names_a_field(line, known):
            return False
    return True
