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

RULE = "key"
_MAX_SUGGESTIONS = 50
_OTHER_WORDS = {"id": "dispatch_id", "intent": "owner_intent", "output": "output_path", "files": "footprint"}


class Typed(NamedTuple):
    values: dict[str, str]
    lines: dict[str, int | None]
    first_line: int | None
    findings: list[Finding]
    warnings: list[Finding]


def read_typed(source: Source, known: Fields) -> Typed:
    tree = source.tree or parse_yaml(source.raw, source.name)
    known = {**known, "command": COMMAND}
    typed = Typed({}, {}, tree.line, [], [])

    def report(to: list[Finding], message: str, line: int | None) -> None:
        to.append(Finding(RULE, message, line, source.name))

    for key, line in tree.repeats:
        report(typed.findings, f"duplicate key {quoted(key)}; keep one", line)
    for key, node in mapping(tree, source.name).items():
        field = known.get(fold(key))
        if key == "$schema":
            continue
        if not field:
            advice = _advice(key, known) if len(typed.findings) < _MAX_SUGGESTIONS else ""
            report(typed.findings, f"unknown key {quoted(key)}{advice}", node.line)
            continue
        if field.key in typed.lines:
            report(
                typed.findings, f"duplicate key: {quoted(key)} is `{field.key}` again; keep one", node.line
            )
            continue
        typed.lines[field.key] = node.line
        try:
            value = _text_of(node, field)
        except ValueError as reason:
            report(typed.findings, f"`{field.key}` {reason}", node.line)
            continue
        if any(part.cut_short for part in (node.value if isinstance(node.value, list) else [node])):
            report(typed.warnings, f"YAML drops `{field.key}` from its ` #` on; quote the value", node.line)
        # A ticket may quote a coloured log. In a name or a path, such a character is left for the gate.
        if field.kind in (Kind.PROSE, Kind.POINTS) and (unsafe := UNSAFE.search(value)):
            message = f"`{field.key}` holds control characters; they are sent as {spell_out(unsafe[0])}"
            report(typed.warnings, message, node.line)
            value = spell_out(value)
        typed.values[field.key] = value if "\n" in value else value.strip()
    return typed


def _advice(key: str, known: Fields) -> str:
    if key in _OTHER_WORDS:
        return f"; did you mean {_OTHER_WORDS[key]!r}?"
    suggestion = did_you_mean(key.lower(), {field.key for field in known.values()})
    return suggestion or "; remove it, or add it to `fields` in .dispatch/config.yaml"


def _text_of(node: Node, field: Field) -> str:
    if isinstance(node.value, str):
        return normalise(node.value)
    if isinstance(node.value, dict) or field.kind in (Kind.WORD, Kind.NAME) or field is COMMAND:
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
    """In backticks where one path would be read as several, or as none."""
    if "\n" in item:
        raise ValueError("takes one path to an item; part them with `- `")
    # A remark, a list typed as one item, or mere words are read as they would be in a text brief.
    if "`" in item or ", " in item or re.search(r" \(.*\)$", item[-500:]) or not re.search(r"[/.*]", item):
        return item
    if item.startswith("("):  # after a comma, this would open a remark
        misread = True
    elif field.key == "cites":
        misread = bool(re.fullmatch(r"[^:]+:[0-9-]+", item) and re.search(r"[\s,;]", item))
    else:
        misread = is_filled(item) and read_footprint(item)[0] != read_footprint(f"`{item}`")[0]
    return f"`{item}`" if misread else item
