"""No control characters, which act as keys in a terminal, and no bidi overrides."""

from collections.abc import Iterator

from dispatcher.brief.compile import Compiled
from dispatcher.brief.text import UNSAFE
from dispatcher.gate.facts import Facts
from dispatcher.gate.rule import Rule
from dispatcher.model.errors import Finding

ID = "bytes"


def check(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    for line, message in faults(brief.text):
        yield brief.finding(ID, message, line)


def faults(text: str) -> Iterator[tuple[int, str]]:
    """Yield the number (from 0) of each line that holds an unsafe character, with a message."""
    for number, line in enumerate(text.split("\n")):
        match = UNSAFE.search(line)
        if not match:
            continue
        char = match[0]
        kind = "a bidi override" if "\u2000" < char < "\u2100" else "a control character"
        yield number, f"U+{ord(char):04X} is {kind}, which is unsafe to paste; remove it"


RULE = Rule(ID, check, waivable=False)
