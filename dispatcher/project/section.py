"""Typed access to one mapping of a config or role file, with errors at the user's line."""

import re
from collections.abc import Collection, Iterator

from dispatcher.model.errors import BadInput
from dispatcher.model.limits import Limits
from dispatcher.reading import amounts, durations
from dispatcher.reading.names import hint, quoted
from dispatcher.reading.yaml_tree import Node, refuse_repeats

NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,39}")
_FIELD_NAME = re.compile(r"[^\W\d_][\w -]{0,39}")
_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Section:
    """One mapping of a file. With `keys`, any other key is refused."""

    def __init__(self, node: Node, file: str, keys: Collection[str] | None = None) -> None:
        self._file = file
        self._line = node.line
        self._nodes: dict[str, Node] = {}
        if isinstance(node.value, dict):
            self._nodes = node.value
        elif node.value:
            raise self.error("", "expected `key: value` lines here")
        refuse_repeats(node, file)
        if keys is not None:
            self._refuse_other_keys(keys)

    def _refuse_other_keys(self, keys: Collection[str]) -> None:
        for key in self._nodes:
            if key not in keys:
                raise self.error(key, f"unknown key {quoted(key)}{hint(key, keys)}")

    def __contains__(self, key: str) -> bool:
        return key in self._nodes

    def error(self, key: str, message: str) -> BadInput:
        """Make an error at the line of a key, or at the section's own if the key is not there."""
        line = self._nodes[key].line if key in self._nodes else self._line
        return BadInput(f"{self._file}:{line}: {message}")

    def text(self, key: str, default: str | None = None) -> str | None:
        """Return a key's text. An empty value gives None, and so takes back an inherited one."""
        if key not in self._nodes:
            return default
        value = self._nodes[key].value
        if not isinstance(value, str) or "\0" in value:
            raise self.error(key, f"`{key}` takes one piece of text; quote it if it starts with `[` or `{{`")
        text = value.strip()
        return None if text in ("", "~", "null") else text

    def choice(self, key: str, choices: Collection[str], default: str) -> str:
        """Return a key's text in lower case, which must be one of the choices."""
        value = (self.text(key) or default).lower()
        if value not in choices:
            raise self.error(
                key, f"`{key}` cannot be {quoted(value)}{hint(value, [str(one) for one in choices])}"
            )
        return value

    def flag(self, key: str, default: bool) -> bool:
        return _FLAGS[self.choice(key, _FLAGS, str(default))]

    def number(self, key: str, least: int) -> int | None:
        """Return a key's whole number, or None if it has none."""
        text = self.text(key)
        if text is None:
            return None
        if not re.fullmatch(r"[0-9]{1,9}", text) or int(text) < least:
            raise self.error(key, f"`{key}` is {quoted(text)}; give a whole number of at least {least}")
        return int(text)

    def duration(self, key: str) -> float | None:
        """Return a key's length of time in seconds, or None if it has none."""
        text = self.text(key)
        if text is None:
            return None
        seconds = durations.seconds_of(text)
        if not seconds:
            raise self.error(
                key, f"`{key}` is {quoted(text)}; give a length of time, as {durations.EXAMPLES}"
            )
        return seconds

    def tokens(self, key: str) -> int | None:
        """Return a key's number of tokens, or None if it has none."""
        text = self.text(key)
        if text is None:
            return None
        tokens = amounts.tokens_of(text)
        if not tokens:
            raise self.error(
                key, f"`{key}` is {quoted(text)}; give a number of tokens, as {amounts.EXAMPLES}"
            )
        return tokens

    def limits(self, below: Limits) -> Limits:
        """Return the limits `below`, with this section's laid over them. An empty value takes one back."""
        return Limits(
            time_limit=self.duration("time_limit") if "time_limit" in self else below.time_limit,
            token_budget=self.tokens("token_budget") if "token_budget" in self else below.token_budget,
        )

    def texts(self, key: str, default: tuple[str, ...] = ()) -> tuple[str, ...]:
        """Return a key's list of texts. One bare value is a list of one."""
        if key not in self._nodes:
            return default
        value = self._nodes[key].value
        if isinstance(value, str):
            text = self.text(key)
            return (text,) if text else ()
        wrong_shape = f"`{key}` takes a list of texts, such as [a, b]"
        if isinstance(value, dict):
            raise self.error(key, wrong_shape)
        texts = []
        for item in value:
            if not isinstance(item.value, str) or "\0" in item.value:
                raise self.error(key, wrong_shape)
            texts.append(item.value)
        return tuple(texts)

    def field_names(self, key: str, default: tuple[str, ...] = ()) -> tuple[str, ...]:
        """Return a key's list of texts, each of which must be fit to name a brief's field."""
        names = self.texts(key, default)
        for name in names:
            if not _FIELD_NAME.fullmatch(name):
                raise self.error(key, f"{quoted(name)} cannot name a field; list names as [Ticket, Risk]")
        return names

    def below(self, key: str, keys: Collection[str]) -> "Section":
        """Return the section below `key`, which is empty if the key is not there."""
        return Section(self._nodes.get(key, Node("")), self._file, keys)

    def named(
        self, key: str, keys: Collection[str], short_for: str | None = None
    ) -> Iterator[tuple[str, "Section"]]:
        """Yield the sections below `key`, each with the name that the user chose for it.

        A text in place of a section stands for its key `short_for`.
        """
        below = self._nodes.get(key, Node(""))
        if below.value and not isinstance(below.value, dict):
            raise self.error(key, f"`{key}` takes names below it, each on an indented line as `name: ...`")
        parent = Section(below, self._file)
        for name, node in parent._nodes.items():
            if not NAME.fullmatch(name):
                raise parent.error(name, f"{quoted(name)} cannot be a name; use a-z, 0-9 and `-`")
            if short_for and isinstance(node.value, str):
                node = Node({short_for: node}, node.line)
            if node.value and not isinstance(node.value, dict):
                raise parent.error(name, f"`{name}` takes keys of its own below it: {', '.join(keys)}")
            yield name, Section(node, self._file, keys)
