"""`Closes:` names one GitHub issue.

Passes: `Closes: #12`
Fails:  `Closes: the upload bug`
"""

from collections.abc import Iterator

from dispatcher.brief.compile import Compiled
from dispatcher.gate.facts import Facts
from dispatcher.gate.rule import Rule
from dispatcher.model.errors import Finding
from dispatcher.reading.names import quoted

ID = "closes"


def check(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    written = brief.get("closes")
    if written and not brief.closes:
        message = f"`closes` is {quoted(written)}; give one GitHub issue, as 12 or owner/repo#12"
        yield brief.finding(ID, message, "closes")


RULE = Rule(ID, check)
