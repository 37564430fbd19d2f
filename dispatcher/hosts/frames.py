"""How a reply lies in a stream: a line with two sizes, its JSON, and a git pack."""

import re
from typing import IO

import msgspec

from dispatcher.hosts.messages import Reply
from dispatcher.store import codec

MOST_JSON_BYTES = 200_000_000
MOST_PACK_BYTES = 1_000_000_000
_HEADER = re.compile(rb"dispatch-ticket (?P<json>[0-9]{1,12}) (?P<pack>[0-9]{1,12})\n")
# A login may print a greeting first.
_MOST_OTHER_LINES = 1000
_LONGEST_LINE = 10_000
_LARGEST_INTEGER = 2**64  # An inode's number can be this large.
_LARGEST_FLOAT = 1e10  # As a time, it is in the year 2286.


def write(stream: IO[bytes], reply: Reply, pack: bytes) -> None:
    text = codec.encode(reply).encode()
    stream.write(f"\ndispatch-ticket {len(text)} {len(pack)}\n".encode() + text)
    stream.write(pack)
    stream.flush()


def read(stream: IO[bytes]) -> tuple[Reply, bytes] | None:
    """Return the next reply and its pack, or None if the stream ends first. Raises ValueError for junk."""
    for _ in range(_MOST_OTHER_LINES):
        line = stream.readline(_LONGEST_LINE)
        if not line:
            return None
        if header := _HEADER.fullmatch(line):
            return _read_body(stream, int(header["json"]), int(header["pack"]))
    raise ValueError("it printed something else than an answer")


def _read_body(stream: IO[bytes], json_size: int, pack_size: int) -> tuple[Reply, bytes] | None:
    if json_size > MOST_JSON_BYTES or pack_size > MOST_PACK_BYTES:
        raise ValueError(f"an answer may have {MOST_JSON_BYTES:,} bytes, and its commits {MOST_PACK_BYTES:,}")
    text = stream.read(json_size)
    pack = stream.read(pack_size)
    if len(text) < json_size or len(pack) < pack_size:
        return None
    reply = codec.decode(text, Reply)
    _check_numbers(msgspec.to_builtins(reply))
    return reply, pack


def _check_numbers(value: object) -> None:
    """Raise ValueError if a number in it is too large to count or tell the time with, or is NaN."""
    if isinstance(value, dict):
        _check_numbers(list(value.values()))
    elif isinstance(value, list | tuple):
        for item in value:
            _check_numbers(item)
    elif isinstance(value, int | float):
        largest = _LARGEST_INTEGER if isinstance(value, int) else _LARGEST_FLOAT
        if not -largest <= value <= largest:
            raise ValueError("it holds a number that is out of range")
