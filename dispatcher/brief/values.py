"""From a value as people write it to what it means."""

import re

from dispatcher.brief.fields import Kind

BULLET = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])\s+(?:\[[ xX]\]\s+)?")
_WRAPPED = re.compile(r"`([^`]+)`|\*\*([^*/](?:[^*]*[^*/])?)\*\*")
_REMARK = re.compile(r"\s\(.*\)\.?$")
# A lone dot is none: as a footprint it is the whole repository.
_PLACEHOLDER = re.compile(r"(?!\.$)(?:tbd|tba|todo|fixme|<[\w .…-]{1,60}>)?[\s.…?!:\u2013—-]*", re.IGNORECASE)
_LIST_PIECE = re.compile(
    r"`[^`\n]+`|\{[^{}\s]*(?:\{[^{}\s]*\}[^{}\s]*)*\}|\s\([^()\n]*\)(?=\.?(?:[\s,;]|$))|[,;\n]|\s·\s"
)


def read_value(written: str, kind: Kind) -> str:
    """Without the backticks or bold around it, and for a ref or a path without the remark after it."""
    value = written.strip()
    if kind is Kind.PATHS:
        return value
    if kind is Kind.WORD and re.search(r"[\w`*]\.$", value):
        value = value[:-1]  # No ref, role or number ends in a full stop.
    if kind in (Kind.WORD, Kind.NAME) and not _WRAPPED.fullmatch(value) and value.endswith((")", ").")):
        wrapped = _WRAPPED.match(value)
        remark = _REMARK.search(value, wrapped.end() if wrapped else 0) if "\n" not in value else None
        value = value[: remark.start()].rstrip() if remark else value
    for _ in ("bold", "backticks"):
        if wrapped := _WRAPPED.fullmatch(value):
            value = (wrapped[1] or wrapped[2]).strip()
    return value


def is_filled(value: str) -> bool:
    """False for nothing at all, and for a whole value such as `TBD`, `…` or `<set-me>`."""
    lines = (read_value(without_bullet(line), Kind.PROSE) for line in value.split("\n"))
    return not all(_PLACEHOLDER.fullmatch(line) for line in lines)


def without_bullet(line: str) -> str:
    bullet = BULLET.match(line)
    return line[bullet.end() if bullet else 0 :].strip()


def list_entries(value: str) -> list[str]:
    """Parted at commas, semicolons and lines, but not inside backticks or braces. Remarks are dropped."""

    def part(piece: re.Match[str]) -> str:
        if piece[0][0] in "`{":
            return piece[0]
        return "" if piece[0].endswith(")") else "\n"

    value = "\n".join(without_bullet(line) for line in value.split("\n"))
    return [entry.strip() for entry in _LIST_PIECE.sub(part, value).split("\n") if entry.strip()]


def whole_number(value: str | None) -> int | None:
    """`40`, or `40 calls`."""
    match = re.fullmatch(r"([0-9]{1,9})(?: [A-Za-z][A-Za-z ]*)?", value or "")
    return int(match[1]) if match else None
