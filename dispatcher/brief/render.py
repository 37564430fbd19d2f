"""Values to the text of a brief, such that no value can forge a field or a marker."""

from collections.abc import Iterator, Mapping

from dispatcher.brief.blocks import fenced
from dispatcher.brief.fields import Field, Fields, Kind
from dispatcher.brief.parse import labelled
from dispatcher.brief.text import normalise
from dispatcher.brief.values import read_value
from dispatcher.project import Project, Role


def render(
    command_line: str, values: Mapping[str, str], known: Fields, role: Role, project: Project
) -> Iterator[tuple[str | None, str]]:
    """The pieces of the text, one or more lines each, with the key that each came from."""
    yield "command", command_line
    fields = [field for field in dict.fromkeys(known.values()) if values.get(field.key)]
    for field in fields:
        yield field.key, field_text(field, values[field.key], known)
    snippets = "\n".join(snippet.line for snippet in project.snippets_for(role))
    for paragraph in (role.contract, snippets):
        if paragraph:
            yield None, "\n" + normalise(paragraph)


def field_text(field: Field, value: str, known: Fields) -> str:
    """On its own line where it would read back the same; otherwise in a fence, which is opaque."""
    lines = value.split("\n")
    if "[snippet:" not in value.lower() and "·" not in value:
        if field.kind is Kind.POINTS and all(_is_plain_point(line, known) for line in lines):
            return f"{field.label}:\n{value}\n" if len(lines) > 1 else f"{field.label}:\n{value}"
        # A ref holds no spaces, so a remark after one is a remark in a typed brief too.
        if len(lines) == 1 and (field.kind is Kind.WORD or read_value(value, field.kind) == value):
            return f"{field.label}: {value}"
    return f"{field.label}:\n{fenced(value)}"


def _is_plain_point(line: str, known: Fields) -> bool:
    starts_with_word = line.startswith("- ") and line[2:3].isalpha() and line == line.rstrip()
    return starts_with_word and "|" not in line and not any(name in known for name, _ in labelled(line))
