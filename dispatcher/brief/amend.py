"""A brief with other values, or more `Inputs`, than its file gives."""

import re
from collections.abc import Mapping, Sequence

from dispatcher.brief.compile import Compiled
from dispatcher.brief.load import Source, mapping
from dispatcher.brief.parse import Entry, parse
from dispatcher.brief.text import blank_lines_at_top
from dispatcher.reading.names import fold
from dispatcher.reading.yaml_tree import Node


def amended(brief: Compiled, base: str | None, inputs: Sequence[str] = ()) -> Source:
    """Return the brief's source with these changes. Its findings keep their lines."""
    return with_values(brief, {"base": base} if base else {}, inputs)


def with_values(brief: Compiled, values: Mapping[str, str], inputs: Sequence[str] = ()) -> Source:
    """Return the same for any fields of one word or name, by their typed keys."""
    source = brief.source
    if source.tree:
        return source._replace(tree=_amended_tree(source.tree, source.name, values, inputs))
    text = brief.text
    for key, value in values.items():
        text = _with_value(brief, text, key, value)
    if inputs:
        text += "\n\nInputs: " + ", ".join(f"`{path}`" for path in inputs)
    return source._replace(raw="\n" * blank_lines_at_top(source.raw) + text)


def _amended_tree(tree: Node, file: str, values: Mapping[str, str], inputs: Sequence[str]) -> Node:
    nodes = dict(mapping(tree, file))
    spelling = {fold(key): key for key in nodes}
    for name, value in values.items():
        key = spelling.get(fold(name), name)
        nodes[key] = Node(value, nodes.get(key, tree).line)
    if inputs:
        key = spelling.get("inputs", "inputs")
        given = nodes.get(key, Node([], tree.line))
        items = given.value if isinstance(given.value, list) else [given]
        nodes[key] = Node([*items, *map(Node, inputs)], given.line)
    return tree._replace(value=nodes)


def _with_value(brief: Compiled, text: str, key: str, value: str) -> str:
    """Replace each old value where it is read as the field. The same word may also stand in prose."""
    for number, entry in enumerate(brief.all_entries(key)):
        if not entry.value:
            continue
        line_start = sum(len(line) + 1 for line in text.split("\n")[: entry.line])
        for place in re.compile(re.escape(entry.value)).finditer(text, line_start):
            changed = text[: place.start()] + value + text[place.end() :]
            entries = parse(changed, brief.known).fields.get(key, [])
            if entries[number : number + 1] == [Entry(value, entry.line)]:
                text = changed
                break
    return text
