"""Any value of a ticket as Markdown, so that no text is lost for being under an unknown key."""

import re
from collections.abc import Mapping
from typing import Any

from dispatcher.brief.text import normalise
from dispatcher.reading.names import fold
from dispatcher.tickets import adf, keys
from dispatcher.tickets.record import flattened

_LONGEST_DETAIL = 80
_WORDS_OF_A_SENTENCE = 4
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|_")
# What Beads writes for metadata that holds nothing.
_EMPTY_JSON = "{}"


def as_markdown(value: Any) -> str:
    if adf.is_document(value):
        return normalise(adf.to_markdown(value))
    if isinstance(value, dict):
        return _mapping(flattened(value))
    if isinstance(value, list):
        return "\n".join(_bullet(text) for text in map(as_markdown, value) if text)
    if value is True:
        return "yes"
    if not value or value == _EMPTY_JSON:
        return ""
    return normalise(str(value))


def sections(values: Mapping[str, Any]) -> list[str]:
    """Return a section for each long value, and then one list of the short ones."""
    long_ones = []
    short_ones = []
    for key, text in _texts(values).items():
        if "\n" in text or len(text) > _LONGEST_DETAIL or text.startswith("- "):
            long_ones.append(f"## {_label(key)}\n\n{text}")
        else:
            short_ones.append(f"- {_label(key)}: {text}")
    if short_ones:
        long_ones.append("## Also in the ticket\n\n" + "\n".join(short_ones))
    return long_ones


def is_sentence(value: Any) -> bool:
    """Return whether a value is more than a name, a date or a state, whatever its key is."""
    return isinstance(value, str) and len(value.split()) >= _WORDS_OF_A_SENTENCE


def _mapping(values: Mapping[str, Any]) -> str:
    texts = _texts(values)
    if len(texts) == 1 and set(texts) <= {"name", "displayName", "login", "value", "nodes", "comments"}:
        return next(iter(texts.values()))
    lines = []
    for key, text in texts.items():
        if "\n" in text or text.startswith("- "):
            lines.append(f"{_label(key)}:\n  {_indented(text)}")
        else:
            lines.append(f"{_label(key)}: {text}")
    return "\n".join(lines)


def _texts(values: Mapping[str, Any]) -> dict[str, str]:
    """Return the Markdown of each value that says anything."""
    texts = {}
    for key, value in values.items():
        # Subtasks name each other by id.
        is_subtask_id = key == "id" and "title" in values
        is_wanted = is_subtask_id or is_sentence(value) or fold(key) not in keys.BOOKKEEPING
        if is_wanted and (text := as_markdown(value)):
            texts[key] = text
    return texts


def _label(key: str) -> str:
    """Turn `testStrategy` and `test_strategy` into `Test strategy`."""
    return " ".join(_WORD_BREAK.sub(" ", key).split()).capitalize()


def _bullet(text: str) -> str:
    return f"- {_indented(text)}"


def _indented(text: str) -> str:
    return text.replace("\n", "\n  ")
