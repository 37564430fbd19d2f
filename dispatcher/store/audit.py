"""The audit log: append-only, each line carrying the SHA-256 of the line before."""

import contextlib
import json
import os
import pwd
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

from dispatcher.store.folders import state_dir
from dispatcher.store.locks import locked
from dispatcher.system.files import sync, write_whole
from dispatcher.system.git import Repo
from dispatcher.system.hashing import sha256_of
from dispatcher.system.json_files import JsonObject

FORMAT = 1
_FIRST = "0" * 64
# Follows a line that a crash or a full disk cut short, and vouches for it.
_TORN = "torn-line"


def digest(data: str | bytes) -> str:
    if isinstance(data, str):
        data = data.encode(errors="replace")
    return sha256_of(data)


def path_of(repo: Repo) -> Path:
    return state_dir(repo) / "audit.jsonl"


def _head_path(repo: Repo) -> Path:
    """Return the file that holds the last line's hash, which no later line vouches for yet."""
    return state_dir(repo) / "audit.head"


def _user() -> str:
    with contextlib.suppress(KeyError):
        return pwd.getpwuid(os.getuid()).pw_name
    return str(os.getuid())


def _last_line(file: BinaryIO) -> bytes:
    """Return the last line, without reading the whole file."""
    size = file.seek(0, os.SEEK_END)
    span = 4096
    while True:
        file.seek(max(size - span, 0))
        tail = file.read()
        start = tail.rfind(b"\n", 0, -1) + 1
        if start or span >= size:
            return tail[start:]
        span *= 8


def record(repo: Repo, event: str, dispatch_id: str | None, **facts: object) -> None:
    """Append an event to the log. It is on disk when this returns."""
    with locked(repo, "audit"):
        descriptor = os.open(path_of(repo), os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
        with open(descriptor, "r+b") as file:
            previous = _end_last_line(file)
            line = _encode(event, {"id": dispatch_id, **facts}, previous)
            file.write(line + b"\n")
            file.flush()
            sync(file.fileno())
        # A head that has gone from the log stays as it is, so that the loss stays visible.
        if _head_is_in_log(repo, previous):
            write_whole(_head_path(repo), digest(line).encode())


def _end_last_line(file: BinaryIO) -> str:
    """Make the log end in a whole line, and return that line's hash."""
    last = _last_line(file)
    if not last:
        return _FIRST
    if last.endswith(b"\n"):
        return digest(last.removesuffix(b"\n"))
    notice = _encode(_TORN, {"id": None}, digest(last))
    file.write(b"\n" + notice + b"\n")
    return digest(notice)


def _encode(event: str, facts: dict[str, object], previous: str) -> bytes:
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    entry = {"format": FORMAT, "time": now, "user": _user(), "event": event, **facts, "prev": previous}
    return json.dumps(entry).encode()


def _head_is_in_log(repo: Repo, likely_hash: str) -> bool:
    head = _head(repo)
    if head in (None, likely_hash):
        return True
    return any(line.hash == head for line in _lines(repo))


def _head(repo: Repo) -> str | None:
    with contextlib.suppress(FileNotFoundError):
        return _head_path(repo).read_text(errors="replace")
    return None


@dataclass(frozen=True)
class _Line:
    number: int
    hash: str
    entry: JsonObject | None  # None if the line is not a record.
    is_whole: bool


def _lines(repo: Repo) -> Iterator[_Line]:
    with contextlib.suppress(FileNotFoundError), path_of(repo).open("rb") as file:
        for number, raw in enumerate(file, 1):
            yield _Line(number, digest(raw.removesuffix(b"\n")), _decode(raw), raw.endswith(b"\n"))


def _decode(raw: bytes) -> JsonObject | None:
    try:
        entry = json.loads(raw)
    except ValueError:
        return None
    return entry if isinstance(entry, dict) else None


def entries(repo: Repo) -> list[JsonObject]:
    """Return the log's records, oldest first."""
    return [line.entry for line in _lines(repo) if line.entry]


class Verdict(NamedTuple):
    lines: int
    torn: list[int]  # The numbers of the lines that were cut short.
    fault: str | None


def verify(repo: Repo) -> Verdict:
    """Check that no line of the log was changed or removed."""
    head = _head(repo)  # Before the lines, which may grow meanwhile.
    lines = list(_lines(repo))
    torn = [line.number for line in lines if line.entry is None]
    fault = _break_in_chain(lines)
    hashes = {line.hash for line in lines}
    if not fault and head is not None and head not in hashes:
        fault = "a record that was the last one was changed or removed"
    return Verdict(len(lines), torn, fault)


def _break_in_chain(lines: list[_Line]) -> str | None:
    """Return what is wrong with the first line that does not belong, or None if all do."""
    previous = _FIRST
    unexplained = None  # The first whole line that is no record, and that no notice has vouched for yet.
    for line in lines:
        if line.entry is None:
            if line.is_whole and not unexplained:
                unexplained = line
        elif unexplained and line.entry.get("event") != _TORN:
            break
        elif line.entry.get("prev") != previous:
            return f"line {line.number} does not follow from the line before it"
        else:
            unexplained = None
        previous = line.hash
    if unexplained:
        return f"line {unexplained.number} is not a record"
    return None
