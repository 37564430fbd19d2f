"""From a file, stdin or a Python object to the source of a brief."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from dispatcher.brief.text import normalise
from dispatcher.model.errors import BadInput
from dispatcher.reading.files import MAX_FILE_BYTES, name_of, read_text
from dispatcher.reading.names import hint, quoted
from dispatcher.reading.yaml_tree import Node, parse_yaml, refuse_repeats

if TYPE_CHECKING:
    from dispatcher.brief.model import Brief

_TYPED_BY_SUFFIX = {".yaml": True, ".yml": True, ".json": True, ".md": False, ".markdown": False}
_TYPED_START = re.compile(r"""\s*(?:\{|---|%YAML|["']?[a-z_]+["']?:(?:\s|$))""")
_RESEARCH_KEYS = ("thread_id", "tool_quota", "write_budget", "pacing_instruction")
_FLEET_KEYS = ("defaults", "briefs")


class Source(NamedTuple):
    """A brief as the user gave it, before it is compiled."""

    name: str
    raw: str
    typed: bool
    tree: Node | None = None  # a typed brief as it was read, with the lines of the user's file

    @property
    def path(self) -> str | None:
        """The absolute path of its file, if it has one."""
        return os.path.realpath(self.name) if os.path.isfile(self.name) else None


def read_source(path: str | Path) -> Source:
    """Read one brief, and refuse a fleet file. `-` is stdin."""
    source = _read(path)
    if _is_fleet(source):
        raise BadInput(f"{source.name} is a fleet file; run `dispatch-ticket fleet {path}`")
    return source


def read_fleet(path: str | Path) -> list[Source]:
    """Read the briefs of a fleet file, and refuse any other file."""
    source = _read(path)
    if not _is_fleet(source):
        raise BadInput(
            f"{source.name} has no `briefs:` list; for one brief run `dispatch-ticket send {path}`"
        )
    return _members(source)


def read_briefs(path: str | Path) -> list[Source]:
    """Read the brief in a file, or all of them if it is a fleet file."""
    source = _read(path)
    return _members(source) if _is_fleet(source) else [source]


def as_source(brief: "Brief | Source | str | Path") -> Source:
    """Return the source of whatever the Python functions take for a brief."""
    if isinstance(brief, Source):
        return brief
    if isinstance(brief, str | Path):
        return read_source(brief)
    if not hasattr(brief, "extra"):
        raise BadInput(f"a {type(brief).__name__} is not a brief; pass a Brief, a FleetBrief or a path")
    given = {}
    for key, value in {**vars(brief), **brief.extra}.items():
        # An empty thread_id stays, since it is what makes this a research brief.
        if value not in (None, "", ()) or key == "thread_id":
            given[key] = value
    del given["extra"]
    return _typed_source(type(brief).__name__, _as_node(given))


def source_of_values(name: str, values: Mapping[str, object]) -> Source:
    """Return the source of a typed brief with these keys. Those with no value are left out."""
    return _typed_source(name, _as_node({key: value for key, value in values.items() if value}))


def _as_node(value: object) -> Node:
    """Turn a Python value into the tree that its YAML would give."""
    if isinstance(value, Mapping):
        return Node({str(key): _as_node(item) for key, item in value.items()})
    if isinstance(value, Iterable) and not isinstance(value, str):
        return Node([_as_node(item) for item in value])
    return Node("" if value is None else str(value))


def _typed_source(name: str, tree: Node) -> Source:
    """Make a source for a typed brief that has no file of its own. Its raw text is JSON."""
    raw = json.dumps(tree.plain(), indent=2) + "\n"
    return Source(name, raw, typed=True, tree=tree)


def _read(path: str | Path) -> Source:
    name = name_of(path)
    raw = read_text(path)
    if _is_typed(name, raw):
        return Source(name, raw, typed=True, tree=parse_yaml(raw, name))
    return Source(name, raw, typed=False)


def _is_typed(name: str, raw: str) -> bool:
    """Tell a typed brief by its suffix, or else by its first line that is no comment."""
    _, suffix = os.path.splitext(name.lower())
    if suffix in _TYPED_BY_SUFFIX:
        return _TYPED_BY_SUFFIX[suffix]
    for line in normalise(raw).split("\n"):
        stripped = line.strip()
        if stripped and not stripped.startswith("#"):
            return bool(_TYPED_START.match(line))
    return False


def _is_fleet(source: Source) -> bool:
    if not source.tree or not isinstance(source.tree.value, dict):
        return False
    return any(key in source.tree.value for key in _FLEET_KEYS)


def _members(fleet: Source) -> list[Source]:
    """Return the briefs of a fleet file, each with the fleet's defaults."""
    assert fleet.tree
    top = _fleet_keys(fleet.tree, fleet.name)
    defaults = top.get("defaults", Node({}))
    briefs = top.get("briefs", Node([], line=1))
    if not briefs.value or not isinstance(briefs.value, list):
        message = "`briefs` needs a list of briefs, each starting with `- `"
        raise BadInput(f"{fleet.name}:{briefs.line}: {message}")
    size_of_defaults = len(json.dumps(defaults.plain()))
    if len(briefs.value) * size_of_defaults > 2 * MAX_FILE_BYTES:
        raise BadInput(f"{fleet.name}: too large once each brief has the defaults; split the fleet")
    return [_member(entry, defaults, fleet.name) for entry in briefs.value]


def _fleet_keys(tree: Node, name: str) -> dict[str, Node]:
    """Return the top level of a fleet file, and refuse a key that is repeated or unknown."""
    top = mapping(tree, name)
    refuse_repeats(tree, name)
    for key, node in top.items():
        if key not in _FLEET_KEYS:
            raise BadInput(f"{name}:{node.line}: unknown key {quoted(key)}{hint(key, _FLEET_KEYS)}")
    return top


def _member(entry: Node, defaults: Node, name: str) -> Source:
    own = mapping(entry, name)
    shared = mapping(defaults, name)
    if "ticket" in own and "thread_id" not in own:  # a builder among researchers
        shared = {key: node for key, node in shared.items() if key not in _RESEARCH_KEYS}
    tree = Node(shared | own, entry.line, repeats=defaults.repeats + entry.repeats)
    return _typed_source(name, tree)


def mapping(node: Node, name: str) -> dict[str, Node]:
    """Return a node's keys and values. An empty node has none, and text or a list is refused."""
    if isinstance(node.value, dict):
        return node.value
    if node.value:
        raise BadInput(f"{name}:{node.line}: expected `key: value` lines; `dispatch-ticket new` prints some")
    return {}
