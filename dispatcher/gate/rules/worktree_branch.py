"""A worktree that already exists is on `Branch:`.

Passes: `Branch: pool`, if the worktree is on `pool`
Fails:  `Branch: t-1` for the same worktree
"""

import os
from collections.abc import Iterator

from dispatcher.brief.compile import Compiled
from dispatcher.gate.facts import Facts
from dispatcher.gate.rule import Rule
from dispatcher.model.errors import Finding
from dispatcher.reading.names import quoted

ID = "worktree-branch"


def check(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    path = brief.worktree
    if not path or not brief.branch:
        return
    if not os.path.exists(path / ".git") or path not in facts.checkouts:
        return
    if brief.place and brief.place.fresh:
        return  # It will be moved to the branch.
    if brief.isolated and path == facts.project.repo.main:
        return  # The rule `main-checkout` reports that.

    actual = facts.checkouts[path]
    if actual != brief.branch:
        where = f"the branch {quoted(actual)}" if actual else "a detached HEAD"
        problem = f"the Worktree is on {where}, not on the Branch {quoted(brief.branch)}"
        advice = "switch it, change the brief, or send with --pane and --fresh"
        yield brief.finding(ID, f"{problem}; {advice}", "branch")


RULE = Rule(ID, check)
