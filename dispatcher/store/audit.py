"""The audit log: append-only, each line carrying the SHA-256 of the line before."""

import contextlib
import hashlib
import json
import os
import pwd
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from dispatcher.store.folders import state_dir
from dispatcher.store.locks import locked
from dispatcher.system.files import write_whole
from dispatcher.system.git import Repo

FORMAT = 1
_FIRST = "0" * 64
# Follows a line that a crash or a full disk cut short, and vouches for it.
_TORN = "torn-line"


def digest(data: str | bytes) -> str:
    return hashlib.sha256(data.encode(errors="replace") if isinstance(data, str) else data).hexdigest()


def path_of(repo: Repo) -> Path:
    return state_dir(repo) / "audit.jsonl"


def _head_path(repo: Repo) -> Path:
    """Holds the last line's hash, which no later line vouches for yet."""
    return state_dir(repo) / "audit.head"


def _user() -> str:
    with contextlib.suppress(KeyError):
        return pwd.getpwuid(os.getuid()).pw_name
    return str(os.getuid())


def _last_line(file: BinaryIO) -> bytes:
    size, span = file.seek(0, os.SEEK_END), 4096
    while True:
        file.seek(max(size - span, 0))
        tail = file.read()
        start = tail.rfind(b"\n", 0, -1) + 1
        if start or span >= size:
            return tail[start:]
        span *= 8


def record(repo: Repo, event: str, dispatch_id: str | None, **facts: object) -> None:
    """On disk when this returns."""

    def line(event: str, before: str, **facts: object) -> bytes:
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        entry = {"format": FORMAT, "time": now, "user": _user(), "event": event, **facts, "prev": before}
        return json.dumps(entry).encode()

    with locked(repo, "audit"):
        with open(os.open(path_of(repo), os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600), "r+b") as file:
            last = _last_line(file)
            before = digest(last.removesuffix(b"\n")) if last else _FIRST
            repair = b""
            if last and not last.endswith(b"\n"):
                notice = line(_TORN, before, id=None)
                repair, before = b"\n" + notice + b"\n", digest(notice)
            entry = line(event, before, id=dispatch_id, **facts)
            file.write(repair + entry + b"\n")
            file.flush()
            os.fsync(file.fileno())
        # A head that has gone from the log stays as it is, so that the loss stays visible.
        if _head(repo) in (None, before) or _head(repo) in {found.hash for found in _lines(repo)}:
            write_whole(_head_path(repo), digest(entry).encode())


def _head(repo: Repo) -> str | None:
    with contextlib.suppress(FileNotFoundError):
        return _head_path(repo).read_text(errors="replace")
    return None


class _Line(NamedTuple):
    number: int
    hash: str
    entry: dict[str, Any] | None
    whole: bool


def _lines(repo: Repo) -> Iterator[_Line]:
    with contextlib.suppress(FileNotFoundError), path_of(repo).open("rb") as file:
        for number, raw in enumerate(file, 1):
            try:
                entry = json.loads(raw)
            except ValueError:
                entry = None
            found = entry if isinstance(entry, dict) else None
            yield _Line(number, digest(raw.removesuffix(b"\n")), found, raw.endswith(b"\n"))


def entries(repo: Repo) -> list[dict[str, Any]]:
    return [line.entry for line in _lines(repo) if line.entry]


class Verdict(NamedTuple):
    lines: int
    torn: list[int]
    fault: str | None


def verify(repo: Repo) -> Verdict:
    head = _head(repo)
    before, count, torn, unexplained, head_seen = _FIRST, 0, [], None, head is None
    for line in _lines(repo):
        count = line.number
        if line.entry is None:
            torn.append(count)
            unexplained = unexplained or (count if line.whole else None)
        elif unexplained and line.entry.get("event") != _TORN:
            break
        elif line.entry.get("prev") != before:
            return Verdict(count, torn, f"line {count} does not follow from the line before it")
        else:
            unexplained = None
        before, head_seen = line.hash, head_seen or line.hash == head
    if unexplained:
        return Verdict(count, torn, f"line {unexplained} is not a record")
    return Verdict(
        count, torn, None if head_seen else "a record that was the last one was changed or removed"
    )
