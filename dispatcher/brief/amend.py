"""A brief with another `Base`, or more `Inputs`, than its file gives."""

import re
from collections.abc import Sequence

from dispatcher.brief.compile import Compiled
from dispatcher.brief.load import Source, mapping
from dispatcher.brief.parse import Entry, parse
from dispatcher.brief.text import blank_lines_at_top
from dispatcher.reading.names import fold
from dispatcher.reading.yaml_tree import Node


def amended(brief: Compiled, base: str | None, inputs: Sequence[str] = ()) -> Source:
    """Return the brief's source with these changes. Its findings keep their lines."""
    source = brief.source
    if source.tree:
        return source._replace(tree=_amended_tree(source.tree, source.name, base, inputs))
    text = _with_base(brief, base) if base else brief.text
    if inputs:
        text += "\n\nInputs: " + ", ".join(f"`{path}`" for path in inputs)
    return source._replace(raw="\n" * blank_lines_at_top(source.raw) + text)


def _amended_tree(tree: Node, file: str, base: str | None, inputs: Sequence[str]) -> Node:
    nodes = dict(mapping(tree, file))
    spelling = {fold(key): key for key in nodes}
    if base:
        key = spelling.get("base", "base")
        nodes[key] = Node(base, nodes.get(key, tree).line)
    if inputs:
        key = spelling.get("inputs", "inputs")
        given = nodes.get(key, Node([], tree.line))
        items = given.value if isinstance(given.value, list) else [given]
        nodes[key] = Node([*items, *map(Node, inputs)], given.line)
    return tree._replace(value=nodes)


def _with_base(brief: Compiled, base: str) -> str:
    """Replace each old value where it is read as the Base. The same word may stand in a path, or in prose."""
    text = brief.text
    for number, entry in enumerate(brief.all_entries("base")):
        if not entry.value:
            continue
        line_start = sum(len(line) + 1 for line in text.split("\n")[: entry.line])
        for place in re.compile(re.escape(entry.value)).finditer(text, line_start):
            changed = text[: place.start()] + base + text[place.end() :]
            entries = parse(changed, brief.known).fields.get("base", [])
            if entries[number : number + 1] == [Entry(base, entry.line)]:
                text = changed
                break
    return text
