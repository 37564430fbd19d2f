"""Reading JSON whose strings may be huge, in little memory: a huge string loses its middle."""

import json
import re
from collections.abc import Iterable

# In bytes of JSON. Any text that we send stays below this however it is escaped, so no receipt is cut.
LONGEST_STRING = 2_000_000
PIECE = 256_000  # How much to read at once.
_KEPT_AT_EACH_END = 100_000
_LONGEST_ESCAPE = len(r"\u0000")
_FIRST_HALF_OF_A_PAIR = rb"(?i)\\ud[89ab]..\Z"
_SECOND_HALF_OF_A_PAIR = rb"(?i)\A\\ud[c-f].."


def shortened(pieces: Iterable[bytes], source: str) -> bytes:
    """Join the pieces of a JSON text. Each string that is cut says so, and names `source` as its home."""
    result = bytearray()
    string: _String | None = None  # The one that we are inside.
    unfinished_escape = b""
    for piece in pieces:
        plain = _with_plain_escapes(unfinished_escape + piece)
        unfinished_escape = b"\\" if plain.endswith(b"\\") else b""
        for index, part in enumerate(plain.removesuffix(b"\\").split(b'"')):
            follows_a_quote = index > 0
            if follows_a_quote and string:
                result += b'"' + string.content(source) + b'"'
                string = None
            elif follows_a_quote:
                string = _String()
            if string:
                string.add(part)
            else:
                result += part
    return bytes(result)


def _with_plain_escapes(data: bytes) -> bytes:
    """Return the same JSON, in which each backslash begins an escape, and each quote bounds a string."""
    return data.replace(rb"\\", rb"\u005c").replace(rb"\"", rb"\u0022")


class _String:
    """The content of one JSON string, as far as it has been read."""

    def __init__(self) -> None:
        self._start: bytes | None = None  # Set aside once the string proves too long.
        self._rest = bytearray()

    def add(self, data: bytes) -> None:
        self._rest += data
        if self._start is None and len(self._rest) > LONGEST_STRING:
            self._start = bytes(self._rest[: self._cut_near(_KEPT_AT_EACH_END)])
        if self._start is not None:
            del self._rest[: self._cut_near(len(self._rest) - _KEPT_AT_EACH_END)]

    def content(self, source: str) -> bytes:
        if self._start is None:
            return bytes(self._rest)
        where = source.encode(errors="replace").decode()
        notice = f"\n\n[dispatch-ticket cut the middle of this long text. All of it is in {where}]\n\n"
        start = re.sub(_FIRST_HALF_OF_A_PAIR, b"", self._start)
        end = re.sub(_SECOND_HALF_OF_A_PAIR, b"", bytes(self._rest))
        return _whole_characters(start) + json.dumps(notice)[1:-1].encode() + _whole_characters(end)

    def _cut_near(self, place: int) -> int:
        """Return a place at or just before this one that is not inside an escape."""
        place = max(place, 0)
        escape = self._rest.rfind(b"\\", max(place - _LONGEST_ESCAPE + 1, 0), place)
        return place if escape < 0 else escape


def _whole_characters(data: bytes) -> bytes:
    return data.decode(errors="ignore").encode()
