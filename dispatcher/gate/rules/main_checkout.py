"""An isolated agent does not work in the main checkout.

Passes: the main checkout as `Worktree:`, with `Isolation: none`
Fails:  the same with `Isolation: worktree`
"""

from collections.abc import Iterator

from dispatcher.brief.compile import Compiled
from dispatcher.gate.facts import Facts
from dispatcher.gate.rule import Rule
from dispatcher.model.errors import Finding

ID = "main-checkout"


def check(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    if brief.isolated and brief.worktree == facts.project.repo.main:
        advice = "send without --pane to get a worktree" if brief.place else "name a worktree of its own"
        message = f"the Worktree is the main checkout; {advice}, or use the role `solo` (`Isolation: none`)"
        yield brief.finding(ID, message, "worktree")


RULE = Rule(ID, check)
