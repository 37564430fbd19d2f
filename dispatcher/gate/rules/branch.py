"""`Branch:` is a name that git takes as a branch, and never as an option.

Passes: `Branch: feature/count`
Fails:  `Branch: --force`
"""

from collections.abc import Iterator

from dispatcher.brief.compile import Compiled
from dispatcher.brief.derive import slug
from dispatcher.gate.facts import Facts
from dispatcher.gate.rule import Rule
from dispatcher.model.errors import Finding
from dispatcher.reading.names import quoted

ID = "branch"


def check(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    written = brief.get("branch")
    if written and not brief.branch and not brief.detached:
        yield brief.finding(ID, f"{quoted(written)} cannot name a branch; try {slug(written)!r}", "branch")


RULE = Rule(ID, check, waivable=False)
