"""YAML as a tree of text: every scalar stays as typed, and every node knows its line."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from dispatcher.model.errors import BadInput
from dispatcher.reading.files import MAX_FILE_BYTES, with_lf
from dispatcher.reading.names import quoted

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_MAX_DEPTH = 12
_MAX_NODES = 100_000

# libyaml refuses raw control characters, and the `\ud83d\ude00` that JSON writes for an emoji. Tickets
# hold both, so they pass through it behind a private-use mark.
_MARK = "\U0010fffd"
_REFUSED = re.compile(
    r"\\\\"  # an escaped backslash, which starts no other escape
    r"|\\(?P<surrogate>u[dD][89a-fA-F][0-9a-fA-F]{2})"
    r"|(?P<control>[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff])"
)
# After the mark, `u` stands for an escape, and `x` for a raw character.
_MARKED = re.compile(_MARK + "(?P<kind>[ux])(?P<code>[0-9a-fA-F]{4})")


class Repeat(NamedTuple):
    """A key that its mapping has given already."""

    key: str
    line: int | None


class Node(NamedTuple):
    """A text, a list or a mapping, and where it is in its file."""

    value: "str | list[Node] | dict[str, Node]"
    line: int | None = None  # for a mapping's value, the line of its key
    repeats: tuple[Repeat, ...] = ()
    cut_short: bool = False  # by a ` #12` that YAML took for a comment

    def plain(self) -> object:
        """Return the value as ordinary dicts, lists and strings."""
        if isinstance(self.value, dict):
            return {key: node.plain() for key, node in self.value.items()}
        if isinstance(self.value, list):
            return [node.plain() for node in self.value]
        return self.value


class _Anchor(NamedTuple):
    """A node that an alias can repeat, and how much each repeat adds to the tree."""

    node: Node
    nodes: int
    characters: int


def parse_yaml(text: str, name: str) -> Node:
    """Return the one document in `text`. An empty one is an empty mapping. `name` is for messages."""
    text = _REFUSED.sub(_mask, with_lf(text).removeprefix("\ufeff"))
    try:
        documents = [node for node in _Builder(text, name).documents() if node.value != ""]
    except yaml.YAMLError as error:
        raise _not_yaml(error, text, name) from None
    if not documents:
        return Node({}, line=1)
    if len(documents) > 1:
        raise BadInput(f"{name}:{documents[1].line}: a second YAML document starts here; keep one to a file")
    return documents[0]


def refuse_repeats(node: Node, name: str) -> None:
    """Raise BadInput if a mapping gives a key twice."""
    if node.repeats:
        first = node.repeats[0]
        raise BadInput(f"{name}:{first.line}: duplicate key {quoted(first.key)}; keep one")


def _not_yaml(error: yaml.YAMLError, text: str, name: str) -> BadInput:
    problem = getattr(error, "problem", None) or " ".join(str(error).split())
    place = name
    nearby_lines = []
    if mark := getattr(error, "problem_mark", None):
        place = f"{name}:{mark.line + 1}"
        nearby_lines = text.split("\n")[max(mark.line - 1, 0) : mark.line + 1]
    return BadInput(f"{place}: not valid YAML: {problem}; {_advice(nearby_lines)}")


def _advice(lines: list[str]) -> str:
    """Return the likeliest cure for a syntax error at these lines."""
    if any(line.startswith("```") for line in lines):
        return "remove the code fence around it"
    if any(line.lstrip(" ").startswith("\t") for line in lines):
        return "indent with spaces, not tabs"
    if any(":\xa0" in line or line.startswith("\xa0") for line in lines):
        return "replace the no-break spaces here or just above with plain ones"
    return "check the indentation, and quote a value that holds `: ` or starts with a symbol"


def _mask(match: re.Match[str]) -> str:
    """Hide from libyaml something that it would refuse."""
    if match["control"]:
        return f"{_MARK}x{ord(match['control']):04x}"
    if match["surrogate"]:
        return _MARK + match["surrogate"]
    return match[0]


def _unmask(value: str, double_quoted: bool) -> str:
    """Bring back what `_mask` hid. An escape stands for a character only between double quotes."""
    if _MARK not in value:
        return value

    def restore(match: re.Match[str]) -> str:
        if double_quoted or match["kind"] == "x":
            return chr(int(match["code"], 16))
        return "\\u" + match["code"]

    value = _MARKED.sub(restore, value)
    # The trip through UTF-16 joins each pair of surrogates into its character.
    return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class _Builder:
    """Builds nodes from the YAML parser's events, within limits of depth and size."""

    def __init__(self, text: str, name: str) -> None:
        self._name = name
        self._lines = text.split("\n")
        self._events: Iterator[Any] = yaml.parse(text, _LOADER)
        self._anchors: dict[str, _Anchor] = {}
        self._nodes = 0
        self._characters = 0

    def documents(self) -> Iterator[Node]:
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                yield self._node(event, 0)

    def _refuse(self, event: Any, message: str) -> BadInput:
        return BadInput(f"{self._name}:{event.start_mark.line + 1}: {message}")

    def _spend(self, event: Any, nodes: int, characters: int) -> None:
        """Add to the size of the tree, and refuse one that has grown too large."""
        self._nodes += nodes
        self._characters += characters
        if self._nodes > _MAX_NODES or self._characters > 2 * MAX_FILE_BYTES:
            raise self._refuse(event, "too large once its aliases and lists are expanded; write less in it")

    def _node(self, event: Any, depth: int) -> Node:
        """Return the node that starts at this event, and remember it if it has an anchor."""
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        if depth > _MAX_DEPTH:
            raise self._refuse(event, "nested too deeply; give text, or a list of texts")
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise self._refuse(event, "YAML tags are not read; quote a value that starts with `!`")
        nodes_before = self._nodes
        characters_before = self._characters
        node = self._build(event, depth)
        if event.anchor:
            nodes = self._nodes - nodes_before
            characters = self._characters - characters_before
            self._anchors[event.anchor] = _Anchor(node, nodes, characters)
        return node

    def _alias(self, event: Any) -> Node:
        anchor = self._anchors.get(event.anchor)
        if anchor is None:
            raise self._refuse(event, f"the alias *{event.anchor} names no finished anchor; quote it")
        self._spend(event, anchor.nodes, anchor.characters)
        return anchor.node

    def _build(self, event: Any, depth: int) -> Node:
        line = event.start_mark.line + 1
        self._spend(event, nodes=1, characters=len(getattr(event, "value", "")))
        if isinstance(event, yaml.ScalarEvent):
            text = _unmask(event.value, double_quoted=event.style == '"')
            return Node(text, line, cut_short=self._cut_short(event))
        if isinstance(event, yaml.SequenceStartEvent):
            return Node([self._node(item, depth + 1) for item in self._children()], line)
        return self._mapping(line, depth + 1)

    def _children(self) -> Iterator[Any]:
        """Yield the first event of each item, up to the end of the open list or mapping."""
        for event in self._events:
            if isinstance(event, yaml.CollectionEndEvent):
                return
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
                repeats.append(Repeat(key.value, key.line))
            elif key.value == "<<":
                merged = self._merged_keys(key_event, node) | merged
            elif not _is_json_null(key_event, event):
                own[key.value] = node
        return Node(merged | own, line, tuple(repeats))

    def _merged_keys(self, key_event: Any, node: Node) -> dict[str, Node]:
        """Return the keys that a `<<` brings in. Of several mappings, the earliest wins."""
        parts = node.value if isinstance(node.value, list) else [node]
        merged: dict[str, Node] = {}
        for part in parts:
            if not isinstance(part.value, dict):
                raise self._refuse(key_event, "`<<` merges mappings only; give it an alias of one")
            merged = part.value | merged
        return merged

    def _cut_short(self, event: Any) -> bool:
        """Return whether an unquoted value ends at something like ` #12`, which was hardly a comment."""
        end = event.end_mark
        if event.style or end.line >= len(self._lines):
            return False
        rest: str = self._lines[end.line][end.column : end.column + 3]
        return rest.startswith(" #") and rest[2:].isalnum()


def _is_json_null(key: Any, value: Any) -> bool:
    """Return whether two events are JSON's `"key": null`, which counts as leaving the key out."""
    if not isinstance(key, yaml.ScalarEvent) or not isinstance(value, yaml.ScalarEvent):
        return False
    return key.style == '"' and value.value == "null" and not value.style
