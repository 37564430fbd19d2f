"""What any text must keep to before it is pasted. A follow-up meets only these two of the gate's rules."""

from collections.abc import Iterator

from dispatcher.brief.text import UNSAFE
from dispatcher.model.errors import Finding

BYTES_RULE = "bytes"
SIZE_RULE = "size"
MAX_BYTES = 200_000


def text_findings(text: str) -> list[Finding]:
    """Check a follow-up."""
    findings = []
    for line, message in unsafe_lines(text):
        findings.append(Finding(BYTES_RULE, message, line + 1))
    for message in size_faults(text):
        findings.append(Finding(SIZE_RULE, message))
    return findings


def unsafe_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield the number (from 0) of each line that holds an unsafe character, with a message."""
    for number, line in enumerate(text.split("\n")):
        match = UNSAFE.search(line)
        if not match:
            continue
        char = match[0]
        kind = "a bidi override" if "\u2000" < char < "\u2100" else "a control character"
        yield number, f"U+{ord(char):04X} is {kind}, which is unsafe to paste; remove it"


def size_faults(text: str) -> Iterator[str]:
    """Yield a message if the text is too large."""
    size = len(text.encode(errors="replace"))
    if size > MAX_BYTES:
        yield f"the text is {size:,} bytes, over the limit of {MAX_BYTES:,}; move the bulk to a file"
