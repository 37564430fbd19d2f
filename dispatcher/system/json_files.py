"""Reading JSON files that another program is writing."""

import itertools
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from dispatcher.system import long_json

JsonObject = dict[str, Any]

_JSON_STRING = r'"(?:\\.|[^"\\])*"'
_COMMENT = r"//[^\n]*|/\*.*?\*/"
_TRAILING_COMMA = r",(?=\s*[]}])"


def read_lines(path: Path | str, offset: int) -> Iterator[tuple[JsonObject, int]]:
    """Yield each whole JSON line after `offset`, with the offset past it. A damaged line reads as {}.

    A huge string loses its middle, and says so in its place.
    """
    try:
        file = open(path, "rb")  # noqa: SIM115
    except (FileNotFoundError, NotADirectoryError):
        return
    with file:
        file.seek(offset)
        while line := file.readline(long_json.PIECE):
            if not line.endswith(b"\n"):
                pieces = itertools.chain([line], _rest_of_line(file))
                try:
                    line = long_json.shortened(pieces, f"{path}, on the line that starts at byte {offset}")
                except EOFError:
                    return  # It is still being written.
            offset = file.tell()
            yield parse_object(line), offset


def _rest_of_line(file: BinaryIO) -> Iterator[bytes]:
    """Yield the rest of a line in pieces. Raises EOFError if the file ends first."""
    while piece := file.readline(long_json.PIECE):
        yield piece
        if piece.endswith(b"\n"):
            return
    raise EOFError


def parse_object(data: bytes) -> JsonObject:
    """Return the JSON object in `data`, or {} if it holds none."""
    try:
        value = json.loads(data)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def read_object(path: Path | str, most_bytes: int | None = None) -> JsonObject:
    """Return the object in a small JSON file, or {} if the file is missing, half written or too long."""
    try:
        with open(path, "rb") as file:
            return parse_object(file.read(most_bytes))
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
