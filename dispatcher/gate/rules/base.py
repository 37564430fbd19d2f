"""`Base:` names a commit, so that the work starts there and a review can diff against it."""

from collections.abc import Iterator

from dispatcher.brief.compile import Compiled
from dispatcher.gate.absent import absent
from dispatcher.gate.facts import Facts
from dispatcher.model.errors import Finding
from dispatcher.reading.names import quoted

ID = "base"


def check(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    yield from absent(brief, ID, "base", "the branch, tag or SHA to start from")
    if brief.base and not facts.commit(brief.base):
        advice = "; make a first commit" if brief.base == "HEAD" else facts.similar_ref(brief.base)
        message = f"{quoted(brief.base)} is not a commit here{advice or '; name a branch, tag or SHA'}"
        yield brief.finding(ID, message, "base")
