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
from dispatcher.reading.yaml_tree import Node, parse_yaml

if TYPE_CHECKING:
    from dispatcher.brief.model import Brief

_TYPED_BY_SUFFIX = {".yaml": True, ".yml": True, ".json": True, ".md": False, ".markdown": False}
_TYPED_START = re.compile(r"""\s*(?:\{|---|%YAML|["']?[a-z_]+["']?:(?:\s|$))""")
_RESEARCH_KEYS = ("thread_id", "tool_quota", "write_budget", "pacing_instruction")
_FLEET_KEYS = ("defaults", "briefs")


class Source(NamedTuple):
    name: str
    raw: str
    typed: bool
    tree: Node | None = None  # a typed brief as it was read, with the lines of the user's file


def read_source(path: str | Path) -> Source:
    """One brief; `-` is stdin."""
    source = _read(path)
    if _is_fleet(source):
        raise BadInput(f"{source.name} is a fleet file; run `dispatch-ticket fleet {path}`")
    return source


def read_fleet(path: str | Path) -> list[Source]:
    source = _read(path)
    if not _is_fleet(source):
        raise BadInput(
            f"{source.name} has no `briefs:` list; for one brief run `dispatch-ticket send {path}`"
        )
    return _members(source)


def read_briefs(path: str | Path) -> list[Source]:
    """The brief in a file, or all of them if it is a fleet file."""
    source = _read(path)
    return _members(source) if _is_fleet(source) else [source]


def as_source(brief: "Brief | Source | str | Path") -> Source:
    if isinstance(brief, Source):
        return brief
    if isinstance(brief, str | Path):
        return read_source(brief)
    if not hasattr(brief, "extra"):
        raise BadInput(f"a {type(brief).__name__} is not a brief; pass a Brief, a FleetBrief or a path")
    values = {**vars(brief), **brief.extra}
    # An empty thread_id stays, since it is what makes this a research brief.
    given = {key: value for key, value in values.items() if value not in (None, "", ()) or key == "thread_id"}
    del given["extra"]
    return _typed_source(type(brief).__name__, _as_node(given))


def _as_node(value: object) -> Node:
    if isinstance(value, Mapping):
        return Node({str(key): _as_node(item) for key, item in value.items()})
    if isinstance(value, Iterable) and not isinstance(value, str):
        return Node([_as_node(item) for item in value])
    return Node("" if value is None else str(value))


def _typed_source(name: str, tree: Node) -> Source:
    return Source(name, json.dumps(tree.plain(), indent=2) + "\n", True, tree)


def _read(path: str | Path) -> Source:
    name, raw = name_of(path), read_text(path)
    typed = _TYPED_BY_SUFFIX.get(os.path.splitext(name)[1].lower())
    if typed is None:
        first = next((line for line in normalise(raw).split("\n") if line.strip()[:1] not in ("", "#")), "")
        typed = bool(_TYPED_START.match(first))
    return Source(name, raw, typed, parse_yaml(raw, name) if typed else None)


def _is_fleet(source: Source) -> bool:
    keys = source.tree.value if source.tree else None
    return isinstance(keys, dict) and any(key in keys for key in _FLEET_KEYS)


def _members(fleet: Source) -> list[Source]:
    assert fleet.tree
    top = mapping(fleet.tree, fleet.name)
    for key, line in fleet.tree.repeats:
        raise BadInput(f"{fleet.name}:{line}: duplicate key {quoted(key)}; keep one")
    for key, node in top.items():
        if key not in _FLEET_KEYS:
            raise BadInput(f"{fleet.name}:{node.line}: unknown key {quoted(key)}{hint(key, _FLEET_KEYS)}")
    defaults, briefs = top.get("defaults", Node({})), top.get("briefs", Node([], 1))
    if not briefs.value or not isinstance(briefs.value, list):
        raise BadInput(
            f"{fleet.name}:{briefs.line}: `briefs` needs a list of briefs, each starting with `- `"
        )
    if len(briefs.value) * len(json.dumps(defaults.plain())) > 2 * MAX_FILE_BYTES:
        raise BadInput(f"{fleet.name}: too large once each brief has the defaults; split the fleet")
    members = []
    for entry in briefs.value:
        own, shared = mapping(entry, fleet.name), mapping(defaults, fleet.name)
        if "ticket" in own and "thread_id" not in own:  # a builder among researchers
            shared = {key: node for key, node in shared.items() if key not in _RESEARCH_KEYS}
        members.append(
            _typed_source(fleet.name, Node(shared | own, entry.line, defaults.repeats + entry.repeats))
        )
    return members


def mapping(node: Node, name: str) -> dict[str, Node]:
    if isinstance(node.value, dict):
        return node.value
    if node.value:
        raise BadInput(f"{name}:{node.line}: expected `key: value` lines; `dispatch-ticket new` prints some")
    return {}
