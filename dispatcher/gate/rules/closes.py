"""`Closes:` names one GitHub issue.

Passes: `Closes: #12`
Fails:  `Closes: #12 and #13`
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
    # In a text brief, `Closes: the gap` may be ordinary writing.
    if written and not brief.closes and (brief.typed or written.startswith("#")):
        message = f"`closes` is {quoted(written)}; give one GitHub issue, as 12 or owner/repo#12"
        yield brief.finding(ID, message, "closes")


RULE = Rule(ID, check)
