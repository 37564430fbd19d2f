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
_LINES = r"L?(?P<first>[0-9]{1,9})(?:[-\u2013]L?(?P<last>[0-9]{1,9}))?"
_CITE = re.compile(rf"(?P<path>.+?)(?::|#(?=L)){_LINES}(?::[0-9]+)?")
_MORE_LINES = re.compile(rf":?{_LINES}")
_FILE_NAME = re.compile(r"/|\.[A-Za-z]\w*$")
_LOOKS_LIKE_PATH = re.compile(r"[/.*]|^[A-Z][a-z]+file$")
_CODE_OR_REMARK = re.compile(r"`[^`]+`|\([^()]*\)")


class Cite(NamedTuple):
    """A range of lines in a file."""

    path: str
    first: int
    last: int

    def __str__(self) -> str:
        if self.first == self.last:
            return f"{self.path}:{self.first}"
        return f"{self.path}:{self.first}-{self.last}"


class CitesValue(NamedTuple):
    cites: list[Cite]
    lineless: list[str]  # the files that are named with no line


class FootprintValue(NamedTuple):
    patterns: list[str]
    faults: list[str]  # what is wrong with each entry that is no pattern


def read_footprint(value: str) -> FootprintValue:
    """Read the value of a `Footprint:`."""
    patterns = []
    faults = []
    lines = [_without_explanations(line) for line in value.split("\n")]
    for entry in list_entries("\n".join(lines)):
        paths = _SPAN.findall(entry) or _bare_paths(entry)
        if not paths:
            faults.append(f"{quoted(entry)} is not a path or glob; put a path with spaces in backticks")
        for path in paths:
            try:
                patterns.append(footprint.clean(path))
            except ValueError as reason:
                faults.append(f"{quoted(path)} {reason}")
    return FootprintValue(patterns, faults)


def _without_explanations(line: str) -> str:
    """Drop what follows each path's dash or colon. It may name files too, often ones to leave alone."""
    line = without_bullet(line)
    # A dash or colon inside backticks or parentheses starts no explanation.
    masked = _CODE_OR_REMARK.sub(lambda span: "/" * len(span[0]), line)
    kept = []
    start = 0
    while explanation := _EXPLANATION.search(masked, start):
        head = line[start : explanation.start()]
        head_is_path = re.search(r"[`/.*]", head)
        if not head_is_path and line.startswith("`", explanation.end()):
            start = explanation.end()  # A label, as in "Tests: `tests/`".
            continue
        kept.append(head)
        following = _NEXT_EXPLAINED.search(masked, explanation.end())
        start = following.end() if following else len(line)
    kept.append(line[start:])
    return "\n".join(kept)


def _bare_paths(entry: str) -> list[str]:
    """Return the paths of an entry that has no backticks. Prose has none."""
    entry = read_value(entry, Kind.NAME)
    ends_a_sentence = entry.endswith(".") and entry[-2:-1].isalnum()
    if ends_a_sentence:
        entry = entry.removesuffix(".")
    if entry.lower() in _NO_PATH or not is_filled(entry):
        return []

    words = [word.strip("\"'") for word in entry.split() if word not in ("and", "&")]
    if len(words) <= 1:
        return words or [""]
    if _is_one_path_with_spaces(words):
        return [entry]
    if all(_LOOKS_LIKE_PATH.search(word) for word in words):
        return words
    return []


def _is_one_path_with_spaces(words: list[str]) -> bool:
    """Return whether the words read like `docs/user guide.md`."""
    first, *others = words
    if any("/" in word for word in others):
        return False
    stops_mid_name = re.search(r"/[^/.*]+$", first)
    return bool(stops_mid_name and _FILE_NAME.search(others[-1]))


def read_cites(value: str) -> CitesValue:
    """Read the value of a `Cites:`, such as `a.py:3, 7-9; b.py#L4`."""
    cites: list[Cite] = []
    lineless = []
    for entry in list_entries(value):
        for position, word in enumerate(_words(entry)):
            if "://" in word:
                continue
            starts_entry = position == 0
            if cite := _read_cite(word, starts_entry):
                cites.append(cite)
            elif cites and starts_entry and (lines := _MORE_LINES.fullmatch(word)):
                cites.append(_cite_of(cites[-1].path, lines))
            elif word == entry.strip("`") and _FILE_NAME.search(word):
                lineless.append(word)
    return CitesValue(cites, lineless)


def _read_cite(word: str, starts_entry: bool) -> Cite | None:
    """Read a word as `file:line`, or return None if it is something else."""
    match = _CITE.fullmatch(word)
    if not match:
        return None
    path = match["path"]
    if _FILE_NAME.search(path):
        return _cite_of(path, match)
    # Further into an entry there may be prose, where `localhost:8080` and `12:30` cite nothing.
    if starts_entry and not path.isdigit():
        return _cite_of(path, match)
    return None


def _cite_of(path: str, lines: re.Match[str]) -> Cite:
    first = lines["first"]
    last = lines["last"] or first
    return Cite(path, int(first), int(last))


def _words(entry: str) -> Iterator[str]:
    """Yield an entry's words, without the marks around them. What is in backticks is one word."""
    for word in re.findall(r"`[^`]+`\S*|\S+", entry):
        word = word.replace("`", "").strip("*\"'").rstrip(".:")
        if word != "and":
            yield word


def inside_repository(path: str) -> str:
    """Return one file's path from the top of the repository, or raise ValueError with the reason."""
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
    """Return whether a file system would take this path: it is short enough, and has no controls."""
    if len(path) > 1000 or re.search(r"[\x00-\x1f\x7f\ud800-\udfff]", path):
        return False
    return all(len(part.encode()) <= 255 for part in path.split("/"))
