"""YAML as a tree of text: every scalar stays as typed, and every node knows its line."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from dispatcher.model.errors import BadInput
from dispatcher.reading.files import MAX_FILE_BYTES, with_lf

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_MAX_DEPTH = 12
_MAX_NODES = 100_000

# libyaml refuses raw control characters, and the `\ud83d\ude00` that JSON writes for an emoji. Tickets
# hold both, so they pass through it behind a private-use mark.
_MARK = "\U0010fffd"
_REFUSED = re.compile(
    r"\\\\|\\(u[dD][89a-fA-F][0-9a-fA-F]{2})|([\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff])"
)
_MARKED = re.compile(_MARK + "([ux])([0-9a-fA-F]{4})")


class Node(NamedTuple):
    """A mapping's value has the line of its key."""

    value: "str | list[Node] | dict[str, Node]"
    line: int | None = None
    repeats: tuple[tuple[str, int | None], ...] = ()  # a mapping's duplicate keys, with their lines
    cut_short: bool = False  # by a ` #12` that YAML took for a comment

    def plain(self) -> object:
        if isinstance(self.value, dict):
            return {key: node.plain() for key, node in self.value.items()}
        return [node.plain() for node in self.value] if isinstance(self.value, list) else self.value


def parse_yaml(text: str, name: str) -> Node:
    """The one document in `text`; an empty one is an empty mapping."""
    text = _REFUSED.sub(_mask, with_lf(text).removeprefix("\ufeff"))
    try:
        documents = [node for node in _Builder(text, name).documents() if node.value != ""]
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{name}:{mark.line + 1}" if mark else name
        problem = getattr(error, "problem", None) or " ".join(str(error).split())
        near = text.split("\n")[max(mark.line - 1, 0) : mark.line + 1] if mark else []
        raise BadInput(f"{place}: not valid YAML: {problem}; {_advice(near)}") from None
    if len(documents) > 1:
        raise BadInput(f"{name}:{documents[1].line}: a second YAML document starts here; keep one to a file")
    return documents[0] if documents else Node({}, 1)


def _advice(lines: list[str]) -> str:
    if any(line.startswith("```") for line in lines):
        return "remove the code fence around it"
    if any(line.lstrip(" ").startswith("\t") for line in lines):
        return "indent with spaces, not tabs"
    if any(":\xa0" in line or line.startswith("\xa0") for line in lines):
        return "replace the no-break spaces here or just above with plain ones"
    return "check the indentation, and quote a value that holds `: ` or starts with a symbol"


def _mask(match: re.Match[str]) -> str:
    escape, control = match.groups()
    if control:
        return f"{_MARK}x{ord(control):04x}"
    return _MARK + escape if escape else match[0]


def _unmask(value: str, double_quoted: bool) -> str:
    if _MARK not in value:
        return value
    value = _MARKED.sub(lambda m: chr(int(m[2], 16)) if double_quoted or m[1] == "x" else f"\\u{m[2]}", value)
    return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class _Builder:
    def __init__(self, text: str, name: str) -> None:
        self._name = name
        self._lines = text.split("\n")
        self._events: Iterator[Any] = yaml.parse(text, _LOADER)
        self._anchors: dict[str, tuple[Node, int, int]] = {}
        self._nodes = self._characters = 0

    def documents(self) -> Iterator[Node]:
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                yield self._node(event, 0)

    def _refuse(self, event: Any, message: str) -> BadInput:
        return BadInput(f"{self._name}:{event.start_mark.line + 1}: {message}")

    def _spend(self, event: Any, nodes: int, characters: int) -> None:
        self._nodes += nodes
        self._characters += characters
        if self._nodes > _MAX_NODES or self._characters > 2 * MAX_FILE_BYTES:
            raise self._refuse(event, "too large once its aliases and lists are expanded; write less in it")

    def _node(self, event: Any, depth: int) -> Node:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._refuse(event, f"the alias *{event.anchor} names no finished anchor; quote it")
            node, nodes, characters = self._anchors[event.anchor]
            self._spend(event, nodes, characters)
            return node
        if depth > _MAX_DEPTH:
            raise self._refuse(event, "nested too deeply; give text, or a list of texts")
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise self._refuse(event, "YAML tags are not read; quote a value that starts with `!`")
        nodes, characters = self._nodes, self._characters
        self._spend(event, 1, len(getattr(event, "value", "")))
        line = event.start_mark.line + 1
        if isinstance(event, yaml.ScalarEvent):
            node = Node(_unmask(event.value, event.style == '"'), line, cut_short=self._cut_short(event))
        elif isinstance(event, yaml.SequenceStartEvent):
            node = Node([self._node(item, depth + 1) for item in self._children()], line)
        else:
            node = self._mapping(line, depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = (node, self._nodes - nodes, self._characters - characters)
        return node

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, line: int, depth: int) -> Node:
        merged: dict[str, Node] = {}
        own: dict[str, Node] = {}
        repeats = []
        for key_event in self._children():
            key = self._node(key_event, depth)
            if not isinstance(key.value, str):
                raise self._refuse(key_event, "a key must be text; quote a value that starts with `{` or `[`")
            event = next(self._events)
            node = self._node(event, depth)._replace(line=key.line)
            if key.value in own:
                repeats.append((key.value, key.line))
            elif key.value == "<<":
                for part in node.value if isinstance(node.value, list) else [node]:
                    if not isinstance(part.value, dict):
                        raise self._refuse(key_event, "`<<` merges mappings only; give it an alias of one")
                    merged = part.value | merged
            elif not _is_json_null(key_event, event):
                own[key.value] = node
        return Node(merged | own, line, tuple(repeats))

    def _cut_short(self, event: Any) -> bool:
        end = event.end_mark
        if event.style or end.line >= len(self._lines):
            return False
        rest: str = self._lines[end.line][end.column : end.column + 3]
        return rest.startswith(" #") and rest[2:].isalnum()


def _is_json_null(key: Any, value: Any) -> bool:
    scalars = isinstance(key, yaml.ScalarEvent) and isinstance(value, yaml.ScalarEvent)
    return bool(scalars and key.style == '"' and value.value == "null" and not value.style)
