"""A brief is no larger than what is known to arrive whole."""

from collections.abc import Iterator

from dispatcher.brief.compile import Compiled
from dispatcher.gate.facts import Facts
from dispatcher.gate.rule import Rule
from dispatcher.model.errors import Finding

ID = "size"
MAX_BYTES = 200_000


def check(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    for message in faults(brief.text):
        yield brief.finding(ID, message)


def faults(text: str) -> Iterator[str]:
    """Yield a message if the text is too large."""
    size = len(text.encode(errors="replace"))
    if size > MAX_BYTES:
        yield f"the text is {size:,} bytes, over the limit of {MAX_BYTES:,}; move the bulk to a file"


RULE = Rule(ID, check, waivable=False)
