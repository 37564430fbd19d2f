"""Writing a ticket's values as YAML that is easy to edit, and that no value can break out of."""

import re
import sys

import yaml

from dispatcher.brief.text import normalise, spell_out

# YAML takes the first two for line breaks, and refuses the others.
_NEEDS_ESCAPING = re.compile("[\u2028\u2029\ufffe\uffff]")


def entry(key: str, value: object) -> str:
    """Return a key and its value."""
    if isinstance(value, list | tuple):
        items = [f"- {_one_line(spell_out(str(item)))}" for item in value]
        return "\n".join([f"{key}:", *items])
    text = spell_out(normalise(str(value)))
    if "\n" in text and not _NEEDS_ESCAPING.search(text):
        return _literal_block(key, text)
    if text.isascii() and text.isdigit():
        return f"{key}: {text}"
    return f"{key}: {_one_line(text)}"


def indented(text: str, first: str = "  ") -> str:
    """Return YAML one level deeper. With `- ` as `first`, it becomes an item of a list."""
    head, *rest = text.split("\n")
    return "\n".join([first + head, *(f"  {line}" if line else "" for line in rest)])


def _literal_block(key: str, text: str) -> str:
    """Write text below a `|`. PyYAML would squeeze it into one quoted line if it held a tab."""
    header = "|2" if text[0].isspace() else "|"
    return indented(f"{key}: {header}\n{text}", first="")


def _one_line(text: str) -> str:
    style = '"' if "\n" in text or _NEEDS_ESCAPING.search(text) else None
    as_item = yaml.safe_dump([text], default_style=style, allow_unicode=True, width=sys.maxsize)
    return as_item.removeprefix("- ").removesuffix("\n")
