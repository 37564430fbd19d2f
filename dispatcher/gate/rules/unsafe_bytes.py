"""No control characters, which act as keys in a terminal, and no bidi overrides."""

from collections.abc import Iterator

from dispatcher.brief import pasting
from dispatcher.brief.compile import Compiled
from dispatcher.gate.facts import Facts
from dispatcher.gate.rule import Rule
from dispatcher.model.errors import Finding

ID = pasting.BYTES_RULE


def check(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    for line, message in pasting.unsafe_lines(brief.text):
        yield brief.finding(ID, message, line)


RULE = Rule(ID, check, waivable=False)
