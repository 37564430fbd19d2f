"""The keys of a typed brief, checked and turned into text values."""

import re
from typing import NamedTuple

from dispatcher.brief.fields import COMMAND, Field, Fields, Kind
from dispatcher.brief.load import Source, mapping
from dispatcher.brief.paths import read_footprint
from dispatcher.brief.text import UNSAFE, normalise, spell_out
from dispatcher.brief.values import is_filled
from dispatcher.model.errors import Finding
from dispatcher.reading.names import did_you_mean, fold, quoted
from dispatcher.reading.yaml_tree import Node, parse_yaml

KEY_RULE = "key"
_MAX_SUGGESTIONS = 50
_OTHER_WORDS = {"id": "dispatch_id", "intent": "owner_intent", "output": "output_path", "files": "footprint"}


class Typed(NamedTuple):
    """What the keys of a typed brief say, and what is wrong with them."""

    values: dict[str, str]  # by key, leaving out a value of the wrong shape
    lines: dict[str, int | None]  # where each key is in the user's file
    first_line: int | None
    findings: list[Finding]
    warnings: list[Finding]


def read_typed(source: Source, known: Fields) -> Typed:
    """Read each key of a typed brief as text. A fault in a key becomes a finding, and is not raised."""
    tree = source.tree or parse_yaml(source.raw, source.name)
    reader = _KeyReader(source.name, known, tree.line)
    for repeat in tree.repeats:
        reader.refuse(f"duplicate key {quoted(repeat.key)}; keep one", repeat.line)
    for key, node in mapping(tree, source.name).items():
        if key != "$schema":
            reader.read(key, node)
    return reader.typed


class _KeyReader:
    """Fills in a `Typed`, one key at a time."""

    def __init__(self, file: str, known: Fields, first_line: int | None) -> None:
        self._file = file
        self._known = {**known, "command": COMMAND}
        self.typed = Typed(values={}, lines={}, first_line=first_line, findings=[], warnings=[])

    def read(self, key: str, node: Node) -> None:
        field = self._known.get(fold(key))
        if not field:
            message = f"unknown key {quoted(key)}"
            if len(self.typed.findings) < _MAX_SUGGESTIONS:
                message += _advice(key, self._known)
            self.refuse(message, node.line)
        elif field.key in self.typed.lines:
            self.refuse(f"duplicate key: {quoted(key)} is `{field.key}` again; keep one", node.line)
        else:
            self.typed.lines[field.key] = node.line
            self._read_value(field, node)

    def _read_value(self, field: Field, node: Node) -> None:
        try:
            value = _text_of(node, field)
        except ValueError as reason:
            self.refuse(f"`{field.key}` {reason}", node.line)
            return
        if _is_cut_short(node):
            self._warn(f"YAML drops `{field.key}` from its ` #` on; quote the value", node.line)
        # A ticket may quote a coloured log. In a name or a path, such a character is left for the gate.
        unsafe = UNSAFE.search(value)
        if unsafe and field.kind in (Kind.PROSE, Kind.POINTS):
            message = f"`{field.key}` holds control characters; they are sent as {spell_out(unsafe[0])}"
            self._warn(message, node.line)
            value = spell_out(value)
        if "\n" not in value:
            value = value.strip()
        self.typed.values[field.key] = value

    def refuse(self, message: str, line: int | None) -> None:
        self.typed.findings.append(Finding(KEY_RULE, message, line, self._file))

    def _warn(self, message: str, line: int | None) -> None:
        self.typed.warnings.append(Finding(KEY_RULE, message, line, self._file))


def _is_cut_short(node: Node) -> bool:
    if isinstance(node.value, list):
        return any(item.cut_short for item in node.value)
    return node.cut_short


def _advice(key: str, known: Fields) -> str:
    """Return what to do about an unknown key, to follow the message."""
    if key in _OTHER_WORDS:
        return f"; did you mean {_OTHER_WORDS[key]!r}?"
    suggestion = did_you_mean(key.lower(), {field.key for field in known.values()})
    return suggestion or "; remove it, or add it to `fields` in .dispatch/config.yaml"


def _text_of(node: Node, field: Field) -> str:
    """Return a key's value as a text brief would write it, or raise ValueError with the reason."""
    if isinstance(node.value, str):
        return normalise(node.value)
    if isinstance(node.value, dict) or not field.takes_list:
        raise ValueError("takes text; quote it, or write `|` and put the text on the lines below")
    items = []
    for item in node.value:
        if not isinstance(item.value, str):
            raise ValueError("takes a list of texts; quote an item that holds `: ` or starts with `[` or `{`")
        if text := normalise(item.value).strip(" \t"):
            items.append(text)
    if field.kind is Kind.PATHS:
        return ", ".join(_list_item(item, field) for item in items)
    return "\n".join("- " + item.replace("\n", "\n  ") for item in items)


def _list_item(item: str, field: Field) -> str:
    """Return one path of a list, in backticks if it would else be read as several, or as none."""
    if "\n" in item:
        raise ValueError("takes one path to an item; part them with `- `")
    if _is_one_bare_path(item) and _would_be_misread(item, field):
        return f"`{item}`"
    return item


def _is_one_bare_path(item: str) -> bool:
    """Return False for a list typed as one item, a remark or mere words, which read as in a text brief."""
    if "`" in item or ", " in item:
        return False
    if re.search(r" \(.*\)$", item[-500:]):
        return False
    return bool(re.search(r"[/.*]", item))


def _would_be_misread(path: str, field: Field) -> bool:
    if path.startswith("("):  # After a comma, this would open a remark.
        return True
    if field.key == "cites":
        return bool(re.fullmatch(r"[^:]+:[0-9-]+", path) and re.search(r"[\s,;]", path))
    if not is_filled(path):
        return False
    return read_footprint(path).patterns != read_footprint(f"`{path}`").patterns
