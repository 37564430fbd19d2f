"""Reading JSON files that another program is writing."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

JsonObject = dict[str, Any]

_JSON_STRING = r'"(?:\\.|[^"\\])*"'
_COMMENT = r"//[^\n]*|/\*.*?\*/"
_TRAILING_COMMA = r",(?=\s*[]}])"


def read_lines(path: Path | str, offset: int) -> Iterator[tuple[JsonObject, int]]:
    """Yield each whole JSON line after `offset`, with the offset past it. A damaged line reads as {}."""
    try:
        file = open(path, "rb")  # noqa: SIM115
    except (FileNotFoundError, NotADirectoryError):
        return
    with file:
        file.seek(offset)
        for line in file:
            if not line.endswith(b"\n"):
                return
            offset += len(line)
            yield parse_object(line), offset


def parse_object(data: bytes) -> JsonObject:
    """Return the JSON object in `data`, or {} if it holds none."""
    try:
        value = json.loads(data)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def read_object(path: Path | str) -> JsonObject:
    """Return the object in a small JSON file, or {} while the file is missing or half written."""
    try:
        with open(path, "rb") as file:
            return parse_object(file.read())
    except (FileNotFoundError, NotADirectoryError):
        return {}


def size_of(path: Path | str) -> int:
    """Return a file's size, or 0 if it is missing."""
    try:
        return os.stat(path).st_size
    except (FileNotFoundError, NotADirectoryError):
        return 0


def parse_commented(text: str) -> JsonObject | None:
    """Return the object in JSON that may have comments and trailing commas, or None if it holds none."""
    for extra in (_COMMENT, _TRAILING_COMMA):
        text = re.sub(rf"(?s)({_JSON_STRING})|{extra}", r"\1", text)
    try:
        config = json.loads(text)
    except ValueError:
        return None
    return config if isinstance(config, dict) else None
