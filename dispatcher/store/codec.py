"""The one way in which typed state becomes JSON text, and comes back."""

import json
from typing import TypeVar

import msgspec

T = TypeVar("T")


def encode(value: object) -> str:
    # Not msgspec's own JSON, which refuses the half characters in file names and agents' records.
    return json.dumps(msgspec.to_builtins(value))


def decode(text: str | bytes, kind: type[T]) -> T:
    """Return the `kind` that `text` holds. Raises ValueError if it holds none."""
    return msgspec.convert(json.loads(text), kind)
