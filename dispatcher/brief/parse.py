"""Text to fields and snippet tags. Lines count from 0 here."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from dispatcher.brief.blocks import CODE_SPAN, opaque_blocks
from dispatcher.brief.fields import Field, Fields, Kind
from dispatcher.brief.settings import is_prose
from dispatcher.brief.values import BULLET, read_value, without_bullet
from dispatcher.reading.names import fold

_NAME = r"[^\W\d_][\w \xa0-]{0,39}"
# `Name:`, `**Name**:`, `**Name:**`, or `**Name:` with the emphasis left open.
_LABEL = re.compile(
    rf"(?P<emphasis>\*\*|__|\*|`|)(?P<name>{_NAME}?)(?:(?P=emphasis) ?:|:(?P=emphasis)|(?P<left_open>:))"
)
_SEPARATOR = re.compile(rf"\s·\s(?= {{0,3}}[*_`]{{0,2}}{_NAME}[*`]{{0,2}}:)")
_HEADING = re.compile(r" {0,3}(?P<marks>#{1,6})\s+")
_UNDERLINE = re.compile(r" {0,3}(?:(?P<double>={3,})|-{3,})\s*")
_TABLE_RULE = re.compile(r"[\s:|]*-[\s:|-]*")
_SNIPPET_TAG = re.compile(r"\[snippet:\s?(?P<name>[^\[\]\n]{1,80})\](?:\*\*|__)?", re.IGNORECASE)


class Entry(NamedTuple):
    """One place where a field is given."""

    value: str
    line: int


class SnippetTag(NamedTuple):
    """A `[snippet: name]`, and the words after it on its line."""

    name: str
    words: str
    line: int


class _Row(NamedTuple):
    """A row of a table that gives a field, as in `| Base | main |`."""

    field: Field
    written: str


class Parsed(NamedTuple):
    lines: list[str]
    opaque: frozenset[int]  # the lines inside code or a quotation
    fields: Mapping[str, list[Entry]]  # by typed key
    snippet_tags: list[SnippetTag]


def parse(text: str, known: Fields) -> Parsed:
    """Find a text's fields and snippet tags. A `Name: value` line wins over a table's row or a heading."""
    reader = _Reader(text, known)
    fields = _grouped(reader.field_lines())
    for key, entries in _grouped(reader.tables_and_headings()).items():
        has_value = any(entry.value for entry in fields.get(key, ()))
        if not has_value:
            fields[key] = entries
    return Parsed(reader.lines, reader.opaque, fields, list(reader.snippet_tags()))


def labelled(line: str) -> Iterator[tuple[str, str]]:
    """Yield the folded name and the value of each `Name: value` on a line."""
    if ":" not in line:
        return
    for part in _SEPARATOR.split(without_bullet(line)):
        part = part.strip()
        label = _LABEL.match(part)
        if not label:
            continue
        value = part[label.end() :]
        if label["left_open"]:  # With `**Name: value**`, the bold ends after the value.
            value = value.replace(label["emphasis"], "", 1)
        yield fold(label["name"]), value.strip()


def names_a_field(line: str, known: Fields) -> bool:
    """Return whether a line holds a `Name: value` whose name is a field's."""
    return any(name in known and _gives(known[name], written) for name, written in labelled(line))


def _gives(field: Field, written: str) -> bool:
    """Return False for prose that only starts with a setting's name, as `Model: the user model` does."""
    return not field.is_setting or not is_prose(field.key, read_value(written, field.kind))


def _grouped(found: Iterator[tuple[Field, Entry]]) -> dict[str, list[Entry]]:
    groups: dict[str, list[Entry]] = {}
    for field, entry in found:
        groups.setdefault(field.key, []).append(entry)
    return groups


class _Reader:
    """Finds fields and snippet tags in the open lines of a text: those outside code and quotations."""

    def __init__(self, text: str, known: Fields) -> None:
        self.lines = text.split("\n")
        self._known = known
        self._blocks = {block.start: block for block in opaque_blocks(self.lines)}
        opaque: set[int] = set()
        for block in self._blocks.values():
            opaque.update(range(block.start, block.end))
        self.opaque = frozenset(opaque)
        self._open = {number: line for number, line in enumerate(self.lines) if number not in opaque}
        if text.startswith("/"):
            self._open.pop(0, None)  # the command's arguments are neither field nor snippet tag

    def snippet_tags(self) -> Iterator[SnippetTag]:
        for number, line in self._open.items():
            if "[" in line:
                yield from _tags_on(line, number)

    def field_lines(self) -> Iterator[tuple[Field, Entry]]:
        """Yield the fields that are written as `Name: value`."""
        for number, line in self._open.items():
            parts = list(labelled(line))
            for position, (name, written) in enumerate(parts, start=1):
                field = self._known.get(name)
                if not field:
                    continue
                if position == len(parts):
                    value = self._last_value(number, field, written)
                else:
                    value = read_value(written, field.kind)
                yield field, Entry(value, number)

    def tables_and_headings(self) -> Iterator[tuple[Field, Entry]]:
        """Yield the fields that are written as a row of a table, or as a heading."""
        for number, line in self._open.items():
            row = self._row(number)
            if row and not self._heads_columns(number):
                yield row.field, Entry(read_value(row.written, row.field.kind), number)
            elif self._heading_level(number):
                name, _, written = line.strip("# \t").partition(":")
                if field := self._known.get(fold(name.strip("*`"))):
                    value = read_value(written.removeprefix("**"), field.kind)
                    yield field, Entry(value or self._section(number, field), number)

    def _line(self, number: int) -> str:
        """Return an open line. Any other reads as blank."""
        return self._open.get(number, "")

    def _last_value(self, number: int, field: Field, written: str) -> str:
        """Return the value of the last field on a line.

        It continues below only if it is empty on this line, or is a list of paths that ends in a comma.
        """
        if not written:
            return self._value_below(number, field)
        value = read_value(written, field.kind)
        if field.kind is Kind.PATHS and written.endswith(","):
            return "\n".join([value, *self._run_from(number + 1)])
        return value

    def _row(self, number: int) -> _Row | None:
        """Read a line as a row of two cells, of which the first names a field."""
        line = self._line(number)
        if "|" not in line:
            return None
        cells = re.split(r"(?<!\\)\|", line.strip().removeprefix("|").removesuffix("|"))
        if len(cells) != 2:
            return None
        name, written = cells
        field = self._known.get(fold(name.strip("*`: \t")))
        if not field or not _gives(field, written):
            return None
        return _Row(field, written.replace("\\|", "|"))

    def _heads_columns(self, number: int) -> bool:
        """Return whether a row is a head such as `| Ticket | Status |`. Above more fields, it is not."""
        if not _TABLE_RULE.fullmatch(self._line(number + 1)):
            return False
        return self._row(number + 2) is None

    def _heading_level(self, number: int) -> int:
        """Return the level of the heading on a line, or 0 if it is none."""
        line = self._line(number)
        if heading := _HEADING.match(line):
            return len(heading["marks"])
        underline = _UNDERLINE.fullmatch(self._line(number + 1))
        if not underline or not line.strip() or ":" in line:
            return 0
        return 1 if underline["double"] else 2

    def _gives_something_else(self, number: int) -> bool:
        """Return whether a line starts a field or a snippet, and so ends the value above it."""
        line = self._line(number)
        if names_a_field(line, self._known) or self._row(number):
            return True
        return bool(_SNIPPET_TAG.match(without_bullet(line).lstrip("*_")))

    def _next_filled(self, number: int) -> int:
        """Return the first line from this one on that is not blank, or the end of the text."""
        while number < len(self.lines) and not self.lines[number].strip():
            number += 1
        return number

    def _value_below(self, number: int, field: Field) -> str:
        """Return what follows a bare `Field:`: a block, a list, or text on the very next line."""
        start = self._next_filled(number + 1)
        if block := self._blocks.get(start):
            return block.content if block.content.strip() else ""
        line = self._line(start)
        is_text_just_below = start == number + 1 and not _starts_with_label(line)
        if BULLET.match(line) or is_text_just_below:
            return _value_of(self._run_from(start), field)
        return ""

    def _run_from(self, number: int) -> list[str]:
        """Return the lines up to the next blank one. A list may have blank lines between its items."""
        run = []
        while self._line(number).strip():
            line = self._line(number)
            if self._gives_something_else(number) or _HEADING.match(line):
                break
            run.append(line)
            following = self._next_filled(number + 1)
            if BULLET.match(line) and BULLET.match(self._line(following)):
                number = following
            else:
                number += 1
        return run

    def _section(self, heading: int, field: Field) -> str:
        """Return the value below a heading: all of its section for prose, and else the first paragraph."""
        is_underlined = not _HEADING.match(self.lines[heading])
        start = self._next_filled(heading + 2 if is_underlined else heading + 1)
        block = self._blocks.get(start)
        if field.kind not in (Kind.PROSE, Kind.POINTS):
            return block.content if block else _value_of(self._run_from(start), field)
        end = self._section_end(start, self._heading_level(heading))
        if block and self._next_filled(block.end) >= end:  # The block is all that the section holds.
            return block.content
        return _value_of(self.lines[start:end], field)

    def _section_end(self, start: int, level: int) -> int:
        """Return the line of the next field, snippet, or heading of this level or a higher one."""
        for number in range(start, len(self.lines)):
            if 0 < self._heading_level(number) <= level or self._gives_something_else(number):
                return number
        return len(self.lines)


def _tags_on(line: str, number: int) -> Iterator[SnippetTag]:
    """Yield a line's snippet tags, each with the words up to the next. One in backticks is only a mention."""
    without_code = CODE_SPAN.sub(lambda span: " " * len(span[0]), line)
    matches = list(_SNIPPET_TAG.finditer(without_code))
    starts = [match.start() for match in matches]
    ends = [*starts[1:], len(line)]
    for match, end in zip(matches, ends, strict=False):
        words = line[match.end() : end]
        yield SnippetTag(match["name"].strip().lower(), words.strip(), number)


def _starts_with_label(line: str) -> bool:
    """Return whether a line is a `Name: value` with no indent, whether or not the name is a field's."""
    if ": " not in line or line[0].isspace():
        return False
    return any(labelled(line))


def _value_of(lines: list[str], field: Field) -> str:
    """Read a value from its lines. A name or a ref takes only the first."""
    if lines and field.kind in (Kind.WORD, Kind.NAME):
        return read_value(without_bullet(lines[0]), field.kind)
    return read_value("\n".join(lines), field.kind)
