"""From a value as people write it to what it means."""

import re

from dispatcher.brief.fields import Kind

BULLET = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])\s+(?:\[[ xX]\]\s+)?")
_WRAPPED = re.compile(r"`(?P<code>[^`]+)`|\*\*(?P<bold>[^*/](?:[^*]*[^*/])?)\*\*")
_REMARK = re.compile(r"\s\(.*\)\.?$")
# A lone dot is none: as a footprint it is the whole repository.
_PLACEHOLDER = re.compile(r"(?!\.$)(?:tbd|tba|todo|fixme|<[\w .…-]{1,60}>)?[\s.…?!:\u2013—-]*", re.IGNORECASE)
_LIST_PIECE = re.compile(
    r"`[^`\n]+`|\{[^{}\s]*(?:\{[^{}\s]*\}[^{}\s]*)*\}|\s\([^()\n]*\)(?=\.?(?:[\s,;]|$))|[,;\n]|\s·\s"
)


def read_value(written: str, kind: Kind) -> str:
    """Return a value without the backticks or bold around it. A ref or a name also loses its remark."""
    value = written.strip()
    if kind is Kind.PATHS:
        return value
    if kind is Kind.WORD and re.search(r"[\w`*]\.$", value):
        value = value.removesuffix(".")  # No ref, role or number ends in a full stop.
    if kind in (Kind.WORD, Kind.NAME):
        value = _without_remark(value)
    return _unwrapped(_unwrapped(value))  # It may be in both bold and backticks.


def _without_remark(value: str) -> str:
    """Turn `main (the default branch)` into `main`. Parentheses inside backticks or bold stay."""
    if "\n" in value or not value.endswith((")", ").")):
        return value
    wrapped = _WRAPPED.match(value)
    start = wrapped.end() if wrapped else 0
    remark = _REMARK.search(value, start)
    if not remark:
        return value
    return value[: remark.start()].rstrip()


def _unwrapped(value: str) -> str:
    wrapped = _WRAPPED.fullmatch(value)
    if not wrapped:
        return value
    return (wrapped["code"] or wrapped["bold"]).strip()


def is_filled(value: str) -> bool:
    """Return whether a value says anything: it is not empty, nor only `TBD`, `…`, `<set-me>` or the like."""
    for line in value.split("\n"):
        words = read_value(without_bullet(line), Kind.PROSE)
        if not _PLACEHOLDER.fullmatch(words):
            return True
    return False


def without_bullet(line: str) -> str:
    if bullet := BULLET.match(line):
        line = line[bullet.end() :]
    return line.strip()


def list_entries(value: str) -> list[str]:
    """Split a list at commas, semicolons and lines, but not inside backticks or braces. Drop its remarks."""
    lines = [without_bullet(line) for line in value.split("\n")]
    one_to_a_line = _LIST_PIECE.sub(_replace_list_piece, "\n".join(lines))
    return [entry.strip() for entry in one_to_a_line.split("\n") if entry.strip()]


def _replace_list_piece(match: re.Match[str]) -> str:
    piece = match[0]
    if piece.startswith(("`", "{")):
        return piece
    if piece.endswith(")"):  # a remark
        return ""
    return "\n"  # a separator


def whole_number(value: str | None) -> int | None:
    """Read `40` or `40 calls` as a number. Anything else is None."""
    match = re.fullmatch(r"([0-9]{1,9})(?: [A-Za-z][A-Za-z ]*)?", value or "")
    return int(match[1]) if match else None
