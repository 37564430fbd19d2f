"""`Commit:` is reachable from a branch, tag or remote ref, so that it outlasts the review.

Passes: `Commit: main`
Fails:  the SHA of a commit whose branch was deleted
"""

from collections.abc import Iterator

from dispatcher.brief.compile import Compiled
from dispatcher.gate.facts import Facts
from dispatcher.gate.rule import Rule
from dispatcher.model.errors import Finding
from dispatcher.reading.names import quoted

ID = "commit"


def check(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    # A detached worktree is made at the commit, so there it must exist whatever the genre.
    must_exist = brief.demands("commit") or brief.detached
    if not brief.commit or not must_exist:
        return
    sha = facts.commit(brief.commit)
    if not sha:
        advice = facts.similar_ref(brief.commit) or "; give its SHA, or fetch it first"
        yield brief.finding(ID, f"{quoted(brief.commit)} is not a commit here{advice}", "commit")
    elif brief.demands("commit") and not facts.is_reachable(sha):
        problem = f"{quoted(brief.commit)} is not reachable from any branch, tag or remote ref"
        yield brief.finding(ID, f"{problem}; keep it with `git branch NAME {sha[:12]}`", "commit")


RULE = Rule(ID, check)
