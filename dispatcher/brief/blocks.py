"""Where code and quotations lie in Markdown, by line."""

import re
from bisect import bisect_right
from itertools import accumulate
from typing import Any, NamedTuple

import pyromark

_FENCE = re.compile(r"`{3,}|~{3,}")
_QUOTE_MARK = re.compile(r"^[ \t]*> ?")
_MAY_HOLD_BLOCKS = re.compile(r"```|~~~|>|    |\t")
CODE_SPAN = re.compile(r"``[^\n]{1,1000}?``|`[^`\n]+`")


class Block(NamedTuple):
    """`lines[start:end]`, and what they say without their fence or quotation marks."""

    start: int
    end: int
    content: str


def opaque_blocks(lines: list[str]) -> list[Block]:
    text = "\n".join(lines)
    if not _MAY_HOLD_BLOCKS.search(text):
        return []
    # One byte for each character makes the parser's offsets ours. Without `<`, no HTML tag hides a fence.
    masked = text.encode("ascii", "replace").decode().replace("<", "?").replace("[", "?")
    starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
    blocks: list[Block] = []
    covered = 0
    event: Any
    for event, span in pyromark.events_with_range(masked):
        tag = event.get("Start") if isinstance(event, dict) else None
        if not isinstance(tag, dict) or span["start"] < covered:
            continue
        if "BlockQuote" in tag or "CodeBlock" in tag:
            covered = span["end"]
            size = len(masked[span["start"] : covered].rstrip())
            start = bisect_right(starts, span["start"]) - 1
            end = bisect_right(starts, span["start"] + max(size - 1, 0))
            blocks.append(Block(start, end, _content(tag, lines[start:end])))
    return blocks


def _content(tag: dict[str, object], lines: list[str]) -> str:
    if "BlockQuote" in tag:
        return "\n".join(_QUOTE_MARK.sub("", line) for line in lines)
    fence = _FENCE.search(lines[0]) if tag["CodeBlock"] != "Indented" else None
    if not fence:
        return "\n".join(line.strip() for line in lines)
    closed = len(lines) > 1 and lines[-1].strip().startswith(fence[0])
    return "\n".join(line.removeprefix(" " * fence.start()) for line in lines[1 : len(lines) - closed])


def fenced(value: str) -> str:
    """`value` in a fence that nothing in it can close."""
    fences = [
        mark * max([3, *(len(run) + 1 for run in re.findall(f"{mark}{{3,}}", value))]) for mark in ("`", "~")
    ]
    fence = fences[0] if len(fences[0]) <= 10 else min(fences, key=len)
    return f"{fence}\n{value}\n{fence}"
