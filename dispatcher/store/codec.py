"""The one way in which typed state becomes JSON text, and comes back."""

import json
from typing import TypeVar

import msgspec

T = TypeVar("T")


def encode(value: object, indent: int | None = None) -> str:
    # Not msgspec's own JSON, which refuses the half characters in file names and agents' records.
    return json.dumps(msgspec.to_builtins(value), indent=indent)


def decode(text: str | bytes, kind: type[T]) -> T:
    """Return the `kind` that JSON text holds. Raises ValueError if it holds none."""
    return convert(json.loads(text), kind)


def convert(value: object, kind: type[T]) -> T:
    """Return the `kind` that parsed JSON holds. Keys that `kind` does not know are passed over."""
    return msgspec.convert(value, kind)
