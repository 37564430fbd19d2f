"""`Retries:` is a whole number.

Passes: `Retries: 0`
Fails:  `Retries: many`
"""

from collections.abc import Iterator

from dispatcher.brief.compile import Compiled
from dispatcher.gate.facts import Facts
from dispatcher.gate.rule import Rule
from dispatcher.model.errors import Finding
from dispatcher.reading.names import quoted

ID = "retries"


def check(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    written = brief.get("retries")
    if written and brief.retries is None:
        yield brief.finding(
            ID, f"`retries` is {quoted(written)}; give a whole number, such as 0 or 2", "retries"
        )


RULE = Rule(ID, check)
