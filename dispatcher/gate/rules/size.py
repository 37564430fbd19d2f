"""A brief is no larger than what is known to arrive whole."""

from collections.abc import Iterator

from dispatcher.brief.compile import Compiled
from dispatcher.gate.facts import Facts
from dispatcher.model.errors import Finding

ID = "size"
WAIVABLE = False
MAX_BYTES = 200_000


def check(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    for message in faults(brief.text):
        yield brief.finding(ID, message)


def faults(text: str) -> Iterator[str]:
    if (size := len(text.encode(errors="replace"))) > MAX_BYTES:
        yield f"the text is {size:,} bytes, over the limit of {MAX_BYTES:,}; move the bulk to a file"
