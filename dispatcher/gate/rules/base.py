"""`Base:` names a commit, so that the work starts there and a review can diff against it.

Passes: `Base: HEAD`
Fails:  `Base: the previous increment`
"""

from collections.abc import Iterator

from dispatcher.brief.compile import Compiled
from dispatcher.gate.absent import absent
from dispatcher.gate.facts import Facts
from dispatcher.gate.rule import Rule
from dispatcher.model.errors import Finding
from dispatcher.reading.names import quoted

ID = "base"


def check(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    yield from absent(brief, ID, "base", "the branch, tag or SHA to start from")
    if not brief.base or facts.commit(brief.base):
        return
    if brief.base == "HEAD":
        advice = "; make a first commit"
    else:
        advice = facts.similar_ref(brief.base) or "; name a branch, tag or SHA"
    yield brief.finding(ID, f"{quoted(brief.base)} is not a commit here{advice}", "base")


RULE = Rule(ID, check)
