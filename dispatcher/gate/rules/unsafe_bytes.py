"""No control characters, which act as keys in a terminal, and no bidi overrides."""

from collections.abc import Iterator

from dispatcher.brief.compile import Compiled
from dispatcher.brief.text import UNSAFE
from dispatcher.gate.facts import Facts
from dispatcher.model.errors import Finding

ID = "bytes"
WAIVABLE = False


def check(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    for line, message in faults(brief.text):
        yield brief.finding(ID, message, line)


def faults(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.split("\n") if UNSAFE.search(text) else ()):
        if match := UNSAFE.search(line):
            kind = "a bidi override" if "\u2000" < match[0] < "\u2100" else "a control character"
            yield number, f"U+{ord(match[0]):04X} is {kind}, which is unsafe to paste; remove it"
