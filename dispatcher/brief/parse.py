"""Text to fields and snippet markers. Lines count from 0 here."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from dispatcher.brief.blocks import CODE_SPAN, opaque_blocks
from dispatcher.brief.fields import Field, Fields, Kind
from dispatcher.brief.values import BULLET, read_value, without_bullet
from dispatcher.reading.names import fold

_NAME = r"[^\W\d_][\w \xa0-]{0,39}"
_LABEL = re.compile(rf"(\*\*|__|\*|`|)({_NAME}?)(?:\1 ?:|:\1|(:))")
_SEPARATOR = re.compile(rf"\s·\s(?= {{0,3}}[*_`]{{0,2}}{_NAME}[*`]{{0,2}}:)")
_HEADING = re.compile(r" {0,3}(#{1,6})\s+")
_UNDERLINE = re.compile(r" {0,3}(?:(={3,})|-{3,})\s*")
_TABLE_RULE = re.compile(r"[\s:|]*-[\s:|-]*")
_MARKER = re.compile(r"\[snippet:\s?([^\[\]\n]{1,80})\](?:\*\*|__)?", re.IGNORECASE)


class Entry(NamedTuple):
    """One place where a field is given."""

    value: str
    line: int


class Marker(NamedTuple):
    name: str
    words: str
    line: int


class Parsed(NamedTuple):
    lines: list[str]
    opaque: frozenset[int]  # the lines inside code or a quotation
    fields: Mapping[str, list[Entry]]  # by typed key
    markers: list[Marker]


def parse(text: str, known: Fields) -> Parsed:
    reader = _Reader(text, known)
    fields = _grouped(reader.field_lines())
    for key, entries in _grouped(reader.tables_and_headings()).items():
        if not any(entry.value for entry in fields.get(key, ())):
            fields[key] = entries
    return Parsed(reader.lines, reader.opaque, fields, list(reader.markers()))


def labelled(line: str) -> Iterator[tuple[str, str]]:
    """Each `Name: value` on a line, with the name folded."""
    if ":" not in line:
        return
    for part in _SEPARATOR.split(without_bullet(line)):
        part = part.strip()
        if label := _LABEL.match(part):
            value = part[label.end() :]
            # With `**Name: value**`, the bold ends after the value.
            yield fold(label[2]), (value.replace(label[1], "", 1) if label[3] else value).strip()


def _grouped(found: Iterator[tuple[Field, Entry]]) -> dict[str, list[Entry]]:
    groups: dict[str, list[Entry]] = {}
    for field, entry in found:
        groups.setdefault(field.key, []).append(entry)
    return groups


class _Reader:
    def __init__(self, text: str, known: Fields) -> None:
        self.lines = text.split("\n")
        self._known = known
        self._blocks = {block.start: block for block in opaque_blocks(self.lines)}
        self.opaque = frozenset(n for block in self._blocks.values() for n in range(block.start, block.end))
        self._open = {n: line for n, line in enumerate(self.lines) if n not in self.opaque}
        if text.startswith("/"):
            self._open.pop(0, None)  # the command's arguments are neither field nor marker

    def markers(self) -> Iterator[Marker]:
        for number, line in self._open.items():
            if "[" not in line:
                continue
            found = list(_MARKER.finditer(CODE_SPAN.sub(lambda span: " " * len(span[0]), line)))
            for marker, following in zip(found, [*found[1:], None], strict=False):
                words = line[marker.end() : following.start() if following else None]
                yield Marker(marker[1].strip().lower(), words.strip(), number)

    def field_lines(self) -> Iterator[tuple[Field, Entry]]:
        for number, line in self._open.items():
            parts = list(labelled(line))
            for position, (name, written) in enumerate(parts, 1):
                if field := self._known.get(name):
                    value = read_value(written, field.kind)
                    if position == len(parts) and not written:
                        value = self._value_below(number, field)
                    elif position == len(parts) and field.kind is Kind.PATHS and written.endswith(","):
                        value = "\n".join([value, *self._run_from(number + 1)])
                    yield field, Entry(value, number)

    def tables_and_headings(self) -> Iterator[tuple[Field, Entry]]:
        for number, line in self._open.items():
            if (row := self._row(number)) and (not self._is_table_head(number) or self._row(number + 2)):
                yield row[0], Entry(read_value(row[1], row[0].kind), number)
            elif level := self._heading_level(number):
                name, _, written = line.strip("# \t").partition(":")
                if field := self._known.get(fold(name.strip("*`"))):
                    value = read_value(written.removeprefix("**"), field.kind)
                    yield field, Entry(value or self._section(number, level, field), number)

    def _row(self, number: int) -> tuple[Field, str] | None:
        line = self._open.get(number, "")
        if "|" not in line:
            return None
        cells = re.split(r"(?<!\\)\|", line.strip().removeprefix("|").removesuffix("|"))
        field = self._known.get(fold(cells[0].strip("*`: \t"))) if len(cells) == 2 else None
        return (field, cells[1].replace("\\|", "|")) if field else None

    def _is_table_head(self, number: int) -> bool:
        """`| Ticket | Status |` heads columns, unless the rows below it are fields too."""
        return bool(_TABLE_RULE.fullmatch(self._open.get(number + 1, "")))

    def _heading_level(self, number: int) -> int:
        line = self._open.get(number, "")
        if heading := _HEADING.match(line):
            return len(heading[1])
        underline = _UNDERLINE.fullmatch(self._open.get(number + 1, ""))
        return (1 if underline[1] else 2) if underline and line.strip() and ":" not in line else 0

    def _gives_something_else(self, number: int) -> bool:
        line = self._open.get(number, "")
        names_field = any(name in self._known for name, _ in labelled(line))
        return names_field or bool(self._row(number) or _MARKER.match(without_bullet(line).lstrip("*_")))

    def _next_filled(self, number: int) -> int:
        while number < len(self.lines) and not self.lines[number].strip():
            number += 1
        return number

    def _value_below(self, number: int, field: Field) -> str:
        """After a bare `Field:` comes a block, a list, or text on the very next line."""
        start = self._next_filled(number + 1)
        if block := self._blocks.get(start):
            return block.content if block.content.strip() else ""
        line = self._open.get(start, "")
        another_label = line[:1].strip() and ": " in line and any(labelled(line))
        if BULLET.match(line) or (start == number + 1 and not another_label):
            return _value_of(list(self._run_from(start)), field)
        return ""

    def _run_from(self, number: int) -> Iterator[str]:
        """Lines up to the next blank line, though a list may have blank lines between its items."""
        while (line := self._open.get(number, "")).strip():
            if self._gives_something_else(number) or _HEADING.match(line):
                return
            yield line
            following = self._next_filled(number + 1)
            in_list = BULLET.match(line) and BULLET.match(self._open.get(following, ""))
            number = following if in_list else number + 1

    def _section(self, number: int, level: int, field: Field) -> str:
        start = self._next_filled(number + (1 if _HEADING.match(self.lines[number]) else 2))
        if field.kind not in (Kind.PROSE, Kind.POINTS):
            block = self._blocks.get(start)
            return block.content if block else _value_of(list(self._run_from(start)), field)
        end = start
        while end < len(self.lines) and not 0 < self._heading_level(end) <= level:
            if self._gives_something_else(end):
                break
            end += 1
        block = self._blocks.get(start)
        if block and self._next_filled(block.end) >= end:
            return block.content
        return _value_of(self.lines[start:end], field)


def _value_of(lines: list[str], field: Field) -> str:
    if lines and field.kind in (Kind.WORD, Kind.NAME):
        return read_value(without_bullet(lines[0]), field.kind)
    return read_value("\n".join(lines), field.kind)
