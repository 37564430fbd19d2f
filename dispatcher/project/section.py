"""Typed access to one mapping of a config or role file, with errors at the user's line."""

import re
from collections.abc import Collection, Iterator

from dispatcher.model.errors import BadInput
from dispatcher.reading.names import hint, quoted
from dispatcher.reading.yaml_tree import Node

NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,39}")
_FIELD_NAME = re.compile(r"[^\W\d_][\w -]{0,39}")
_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Section:
    def __init__(self, node: Node, file: str, keys: Collection[str] | None = None) -> None:
        self._file = file
        self._line = node.line
        self._nodes: dict[str, Node] = node.value if isinstance(node.value, dict) else {}
        if node.value and not self._nodes:
            raise self.error("", "expected `key: value` lines here")
        for key, line in node.repeats:
            raise BadInput(f"{file}:{line}: duplicate key {quoted(key)}; keep one")
        for key in self._nodes:
            if keys is not None and key not in keys:
                raise self.error(key, f"unknown key {quoted(key)}{hint(key, keys)}")

    def __contains__(self, key: str) -> bool:
        return key in self._nodes

    def error(self, key: str, message: str) -> BadInput:
        line = self._nodes[key].line if key in self._nodes else self._line
        return BadInput(f"{self._file}:{line}: {message}")

    def text(self, key: str, default: str | None = None) -> str | None:
        """An empty value takes back an inherited one."""
        if key not in self._nodes:
            return default
        value = self._nodes[key].value
        if not isinstance(value, str) or "\0" in value:
            raise self.error(key, f"`{key}` takes one piece of text; quote it if it starts with `[` or `{{`")
        return None if value.strip() in ("", "~", "null") else value.strip()

    def choice(self, key: str, choices: Collection[str], default: str) -> str:
        value = (self.text(key) or default).lower()
        if value not in choices:
            raise self.error(key, f"`{key}` cannot be {quoted(value)}{hint(value, choices)}")
        return value

    def flag(self, key: str, default: bool) -> bool:
        return _FLAGS[self.choice(key, _FLAGS, str(default))]

    def texts(self, key: str, default: tuple[str, ...] = ()) -> tuple[str, ...]:
        """A list; one bare value is a list of one."""
        if key not in self._nodes:
            return default
        value = self._nodes[key].value
        if isinstance(value, str):
            return (text,) if (text := self.text(key)) else ()
        items = [item.value for item in value] if isinstance(value, list) else [value]
        texts = tuple(item for item in items if isinstance(item, str) and "\0" not in item)
        if len(texts) != len(items):
            raise self.error(key, f"`{key}` takes a list of texts, such as [a, b]")
        return texts

    def field_names(self, key: str, default: tuple[str, ...] = ()) -> tuple[str, ...]:
        names = self.texts(key, default)
        for name in names:
            if not _FIELD_NAME.fullmatch(name):
                raise self.error(key, f"{quoted(name)} cannot name a field; list names as [Ticket, Risk]")
        return names

    def named(self, key: str, keys: Collection[str]) -> Iterator[tuple[str, "Section"]]:
        """The sections below `key`, each under a name that the user chose."""
        parent = Section(self._nodes.get(key, Node("")), self._file)
        for name, node in parent._nodes.items():
            if not NAME.fullmatch(name):
                raise parent.error(name, f"{quoted(name)} cannot be a name; use a-z, 0-9 and `-`")
            if node.value and not isinstance(node.value, dict):
                raise parent.error(name, f"`{name}` takes keys of its own below it: {', '.join(keys)}")
            yield name, Section(node, self._file, keys)
