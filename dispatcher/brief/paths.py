"""The values that name files: footprints, citations and output paths."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from dispatcher.brief.fields import Kind
from dispatcher.brief.values import is_filled, list_entries, read_value, without_bullet
from dispatcher.model import footprint
from dispatcher.reading.names import quoted

_SPAN = re.compile(r"`([^`]+)`")
_EXPLANATION = re.compile(r":\s|\s(?:--?|[\u2013—#])\s")
_NEXT_EXPLAINED = re.compile(rf"[,;]\s+(?=[^\s/.]*[/.]\S*?(?:{_EXPLANATION.pattern}))")
_NO_PATH = {"none", "n/a", "unknown", "everything", "anything", "various"}
_LINES = r"L?([0-9]{1,9})(?:[-\u2013]L?([0-9]{1,9}))?"
_CITE = re.compile(rf"(.+?)(?::|#(?=L)){_LINES}(?::[0-9]+)?")
_MORE_LINES = re.compile(rf":?{_LINES}")
_FILE_NAME = re.compile(r"/|\.[A-Za-z]\w*$")


class Cite(NamedTuple):
    path: str
    first: int
    last: int

    def __str__(self) -> str:
        return f"{self.path}:{self.first}" + (f"-{self.last}" if self.last != self.first else "")


def read_footprint(value: str) -> tuple[list[str], list[str]]:
    """The patterns, and what is wrong with the entries that are none."""
    patterns, faults = [], []
    for entry in list_entries("\n".join(map(_unexplained, value.split("\n")))):
        paths = _SPAN.findall(entry) or _bare_paths(entry)
        if not paths:
            faults.append(f"{quoted(entry)} is not a path or glob; put a path with spaces in backticks")
        for path in paths:
            try:
                patterns.append(footprint.clean(path))
            except ValueError as reason:
                faults.append(f"{quoted(path)} {reason}")
    return patterns, faults


def _unexplained(line: str) -> str:
    """Without what follows a path's dash or colon: that may name files too, often as ones to leave alone."""
    kept, start = [], 0
    line = without_bullet(line)
    masked = re.sub(r"`[^`]+`|\([^()]*\)", lambda span: "/" * len(span[0]), line)
    while explanation := _EXPLANATION.search(masked, start):
        head = line[start : explanation.start()]
        if not set(head) & set("`/.*") and line.startswith("`", explanation.end()):
            start = explanation.end()  # A label, as in "Tests: `tests/`".
            continue
        kept.append(head)
        following = _NEXT_EXPLAINED.search(masked, explanation.end())
        start = following.end() if following else len(line)
    return "\n".join([*kept, line[start:]])


def _bare_paths(entry: str) -> list[str]:
    entry = read_value(entry, Kind.NAME)
    if entry.endswith(".") and entry[-2:-1].isalnum():
        entry = entry[:-1]
    if entry.lower() in _NO_PATH or not is_filled(entry):
        return []
    words = [word.strip("\"'") for word in entry.split() if word not in ("and", "&")] or [""]
    if len(words) == 1:
        return words
    stops_mid_name = re.search(r"/[^/.*]+$", words[0]) and not any("/" in word for word in words[1:])
    if stops_mid_name and _FILE_NAME.search(words[-1]):
        return [entry]
    return words if all(re.search(r"[/.*]|^[A-Z][a-z]+file$", word) for word in words) else []


def read_cites(value: str) -> tuple[list[Cite], list[str]]:
    """`a.py:3, 7-9; b.py#L4`, and the files that are named with no line."""
    cites: list[Cite] = []
    lineless = []
    for entry in list_entries(value):
        for position, word in enumerate(_words(entry)):
            cite = _CITE.fullmatch(word) if "://" not in word else None
            more = _MORE_LINES.fullmatch(word) if cites and not position else None
            # Further into an entry there may be prose, where `localhost:8080` and `12:30` cite nothing.
            if cite and (_FILE_NAME.search(cite[1]) or not (position or cite[1].isdigit())):
                cites.append(Cite(cite[1], int(cite[2]), int(cite[3] or cite[2])))
            elif more:
                cites.append(Cite(cites[-1].path, int(more[1]), int(more[2] or more[1])))
            elif word == entry.strip("`") and _FILE_NAME.search(word) and "://" not in word:
                lineless.append(word)
    return cites, lineless


def _words(entry: str) -> Iterator[str]:
    for word in re.findall(r"`[^`]+`\S*|\S+", entry):
        word = word.replace("`", "").strip("*\"'").rstrip(".:")
        if word != "and":
            yield word


def inside_repository(path: str) -> str:
    """One file's path from the top of the repository, or ValueError with the reason."""
    parts = [part for part in path.split("/") if part not in ("", ".")]
    if path.startswith(("/", "~")):
        raise ValueError("is absolute")
    if ".." in parts:
        raise ValueError("goes through `..`")
    if not parts or path.endswith("/"):
        raise ValueError("is a folder")
    if any(part.lower() == ".git" for part in parts):
        raise ValueError("is inside .git")
    if not can_be_path(path):
        raise ValueError("cannot be the name of a file")
    return "/".join(parts)


def can_be_path(path: str) -> bool:
    if len(path) > 1000 or re.search(r"[\x00-\x1f\x7f\ud800-\udfff]", path):
        return False
    return all(len(part.encode()) <= 255 for part in path.split("/"))
