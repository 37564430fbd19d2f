"""Finding the tickets in a tracker's JSON, or in JSON Lines."""

import json
import re
from collections.abc import Iterator
from typing import Any

from dispatcher.model.errors import BadInput
from dispatcher.reading.names import fold, quoted
from dispatcher.tickets import keys
from dispatcher.tickets.record import Record, Records, find_key, flattened

EXAMPLE = "`gh issue list --json number,title,body`"
_NOT_SPACE = re.compile(r"\S")
_DEFAULT_TAG = "master"
_MOST_KEYS_NAMED = 20


def read_json(text: str, name: str, default_key: str) -> Records:
    documents = list(_documents(text, name))
    found = Records(is_list=len(documents) > 1 or name.lower().endswith((".jsonl", ".ndjson")))
    for document in documents:
        _collect(document, name, "", found)
    if not found.is_list:
        for record in found.records:
            record.default_key = default_key
    return found


def _documents(text: str, name: str) -> Iterator[Any]:
    """Yield each JSON value of the text. Numbers stay as they are written, so that 1.10 is not 1.1."""
    decoder = json.JSONDecoder(parse_int=str, parse_float=_as_written, object_pairs_hook=_without_repeats)
    end = 0
    while start := _NOT_SPACE.search(text, end):
        try:
            document, end = decoder.raw_decode(text, start.start())
        except ValueError as error:
            raise BadInput(f"{name} is not valid JSON ({error}); give an export such as {EXAMPLE}") from None
        yield document


def _as_written(number: str) -> str:
    return number.removesuffix(".0")  # A spreadsheet makes 12.0 of the id 12.


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values = {}
    for key, value in pairs:
        if key in values:
            raise ValueError(f"the key {quoted(key)} is given twice")
        values[key] = value
    return values


def _collect(value: Any, name: str, key_prefix: str, found: Records) -> None:
    """Add the tickets that are in this value, however it wraps them."""
    if isinstance(value, list):
        found.is_list = True
        for item in value:
            _collect(item, name, key_prefix, found)
        return
    place = f"{name}, ticket {len(found.records) + 1}" if found.is_list else name
    if not isinstance(value, dict):
        raise BadInput(f"{place} is {quoted(str(value))}, not a ticket; give an export such as {EXAMPLE}")
    values = flattened(value)
    if values.get("_type", "issue") != "issue":  # Beads exports its other records too.
        found.warnings.append(f"{name}: a record of the type {quoted(str(values['_type']))} is left out")
    elif find_key(values, keys.TITLE + keys.BODY):
        found.records.append(Record(values, place, key_prefix=key_prefix))
    elif any(_holds_tickets(key, inner) for key, inner in value.items()):
        _unwrap(value, name, key_prefix, found)
    else:
        raise _unknown_shape(values, place)


def _unwrap(wrapper: dict[str, Any], name: str, key_prefix: str, found: Records) -> None:
    for key, inner in wrapper.items():
        if _holds_tickets(key, inner):
            is_other_tag = _is_tag(inner) and key not in (_DEFAULT_TAG, "data")
            _collect(inner, name, f"{key}-" if is_other_tag else key_prefix, found)
        elif inner and fold(key) not in keys.BOOKKEEPING:
            found.warnings.append(f"{name}: {quoted(key)} is part of no ticket, and is left out")


def _holds_tickets(key: str, value: Any) -> bool:
    is_wrapper = fold(key) in keys.WRAPPERS and isinstance(value, dict | list)
    return is_wrapper or _is_tag(value)


def _is_tag(value: Any) -> bool:
    """Return whether this is one of the named lists of tasks that Task Master keeps in one file."""
    return isinstance(value, dict) and isinstance(value.get("tasks"), list)


def _unknown_shape(values: dict[str, Any], place: str) -> BadInput:
    names = [quoted(key) for key in values][:_MOST_KEYS_NAMED]
    wanted = ", ".join(keys.TITLE + keys.BODY)
    return BadInput(
        f"{place} has the keys {', '.join(names) or '(none)'}, and no text under any of {wanted}; "
        f"give an export such as {EXAMPLE}"
    )
