"""A brief is no larger than what is known to arrive whole."""

from collections.abc import Iterator

from dispatcher.brief import pasting
from dispatcher.brief.compile import Compiled
from dispatcher.gate.facts import Facts
from dispatcher.gate.rule import Rule
from dispatcher.model.errors import Finding

ID = pasting.SIZE_RULE


def check(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    for message in pasting.size_faults(brief.text):
        yield brief.finding(ID, message)


RULE = Rule(ID, check, waivable=False)
