"""A worktree that already exists is on `Branch:`."""

import os
from collections.abc import Iterator

from dispatcher.brief.compile import Compiled
from dispatcher.gate.facts import Facts
from dispatcher.model.errors import Finding
from dispatcher.reading.names import quoted

ID = "worktree-branch"


def check(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    path, place = brief.worktree, brief.place
    if not (path and brief.branch and os.path.exists(path / ".git") and path in facts.checkouts):
        return
    actual = facts.checkouts[path]
    will_be_moved = place and place.fresh
    in_wrong_checkout = brief.isolated and path == facts.project.repo.main
    if actual != brief.branch and not will_be_moved and not in_wrong_checkout:
        where = f"the branch {quoted(actual)}" if actual else "a detached HEAD"
        problem = f"the Worktree is on {where}, not on the Branch {quoted(brief.branch)}"
        yield brief.finding(
            ID, f"{problem}; switch it, change the brief, or send with --pane and --fresh", "branch"
        )
