"""Where code and quotations lie in Markdown, by line."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, NamedTuple

import pyromark

_FENCE = re.compile(r"`{3,}|~{3,}")
_QUOTE_MARK = re.compile(r"^[ \t]*> ?")
_LONGEST_BACKTICK_FENCE = 10
CODE_SPAN = re.compile(r"``[^\n]{1,1000}?``|`[^`\n]+`")


class Block(NamedTuple):
    """A code block or a quotation, at `lines[start:end]`."""

    start: int
    end: int
    content: str  # without its fence or quotation marks


class _Span(NamedTuple):
    """A block as the Markdown parser gives it, by offsets in the text."""

    start: int
    end: int
    tag: dict[str, object]


def opaque_blocks(lines: list[str]) -> list[Block]:
    """Return the code blocks and quotations. They are opaque: nothing in them is a field or a snippet tag."""
    # One byte for each character makes the parser's offsets ours. Without `<`, no HTML tag hides a fence.
    text = "\n".join(lines).encode("ascii", "replace").decode()
    text = text.replace("<", "?").replace("[", "?")
    line_starts = list(accumulate((len(line) + 1 for line in lines), initial=0))

    blocks = []
    for span in _outermost_spans(text):
        size = len(text[span.start : span.end].rstrip())
        last_character = span.start + max(size - 1, 0)
        start = bisect_right(line_starts, span.start) - 1
        end = bisect_right(line_starts, last_character)
        blocks.append(Block(start, end, _content(span.tag, lines[start:end])))
    return blocks


def _outermost_spans(text: str) -> Iterator[_Span]:
    """Yield each code block and quotation that is not inside another."""
    covered_to = 0
    event: Any
    for event, offsets in pyromark.events_with_range(text):
        if not isinstance(event, dict) or offsets["start"] < covered_to:
            continue
        tag = event.get("Start")
        if not isinstance(tag, dict):
            continue
        if "BlockQuote" in tag or "CodeBlock" in tag:
            covered_to = offsets["end"]
            yield _Span(offsets["start"], offsets["end"], tag)


def _content(tag: dict[str, object], lines: list[str]) -> str:
    """Return what a block says, without its fence, indent or quotation marks."""
    if "BlockQuote" in tag:
        return "\n".join(_QUOTE_MARK.sub("", line) for line in lines)
    fence = _FENCE.search(lines[0])
    if tag["CodeBlock"] == "Indented" or not fence:
        return "\n".join(line.strip() for line in lines)

    body = lines[1:]
    if body and body[-1].strip().startswith(fence[0]):
        body.pop()
    indent = " " * fence.start()
    return "\n".join(line.removeprefix(indent) for line in body)


def fenced(value: str) -> str:
    """Return the value inside a fence that nothing in it can close."""
    fence = _fence_for(value, "`")
    if len(fence) > _LONGEST_BACKTICK_FENCE:
        fence = min(fence, _fence_for(value, "~"), key=len)
    return f"{fence}\n{value}\n{fence}"


def _fence_for(value: str, mark: str) -> str:
    """Return a run of at least three marks that is longer than any in the value."""
    runs = re.findall(mark + "{3,}", value)
    return max(runs, key=len, default=mark * 2) + mark
