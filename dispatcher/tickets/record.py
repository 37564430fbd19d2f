"""One ticket's keys and values, before they are understood."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from dispatcher.reading.names import fold
from dispatcher.tickets import keys
from dispatcher.tickets.ticket import Status


@dataclass
class Record:
    values: dict[str, Any]
    place: str
    default_key: str = ""
    key_prefix: str = ""  # for a Task Master tag, since each counts its tasks from 1
    markdown: str | None = None  # a Markdown file's text, below its front matter


@dataclass
class Records:
    records: list[Record] = field(default_factory=list)
    is_list: bool = False
    warnings: list[str] = field(default_factory=list)


def find_key(values: Mapping[str, Any], names: Iterable[str]) -> str | None:
    """Return the key, as it is written, for the first of these names that has a value."""
    written = {fold(key): key for key, value in values.items() if value}
    return next((written[name] for name in names if name in written), None)


def find(values: Mapping[str, Any], names: Iterable[str]) -> Any:
    key = find_key(values, names)
    return None if key is None else values[key]


def find_text(values: Mapping[str, Any], names: Iterable[str]) -> str:
    value = find(values, names)
    return value.strip() if isinstance(value, str) else ""


def flattened(values: Mapping[str, Any]) -> dict[str, Any]:
    """Return a ticket's values in one mapping. Jira keeps most of them below `fields`."""
    fields = values.get("fields")
    if not isinstance(fields, dict):
        return dict(values)
    return fields | {key: value for key, value in values.items() if key != "fields"}


def as_list(value: Any) -> list[Any]:
    """Return the items of a list, which GraphQL puts below `nodes`. Any other value is one item."""
    if isinstance(value, dict) and "nodes" in value:
        value = value["nodes"]
    if isinstance(value, list):
        return value
    return [value] if value else []


def status_of(values: Mapping[str, Any]) -> Status:
    status = find(values, keys.STATUS)
    if isinstance(status, dict):
        # A team names its states as it likes. Jira's category and Linear's type say what they mean.
        category = status.get("statusCategory")
        meaning = category.get("key") if isinstance(category, dict) else status.get("type")
        status = meaning or status.get("name")
    word = fold(str(status))
    if word in keys.CLOSED or values.get("closed") is True:
        return Status.CLOSED
    return Status.PUT_OFF if word in keys.PUT_OFF else Status.OPEN
