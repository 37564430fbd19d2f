"""`Isolation:` is the role's own marker.

Passes: `Role: solo` with `Isolation: none`
Fails:  `Role: builder` with `Isolation: none`
"""

from collections.abc import Iterator

from dispatcher.brief.compile import Compiled
from dispatcher.gate.absent import absent
from dispatcher.gate.facts import Facts
from dispatcher.gate.rule import Rule
from dispatcher.model.errors import Finding
from dispatcher.reading.names import quoted

ID = "isolation"


def check(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    wanted = brief.role.isolation if brief.role else "worktree"
    yield from absent(brief, ID, "isolation", f"`Isolation: {wanted}`")
    written = brief.get("isolation")
    if brief.role and written and written.lower() != wanted:
        message = f"the role {brief.role.name} needs `Isolation: {wanted}`, not {quoted(written)}; change it"
        if not brief.isolated:
            message += ", or use the role `solo` for one agent in the main checkout"
        yield brief.finding(ID, message, "isolation")


RULE = Rule(ID, check)
