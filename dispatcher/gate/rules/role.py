"""`Role:` names a role of the project.

Passes: `Role: shaper`
Fails:  `Role: bilder`
"""

from collections.abc import Iterator

from dispatcher.brief.compile import Compiled
from dispatcher.gate.absent import absent
from dispatcher.gate.facts import Facts
from dispatcher.gate.rule import Rule
from dispatcher.model.errors import Finding
from dispatcher.reading.names import hint, quoted

ID = "role"


def check(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    roles = facts.project.roles
    yield from absent(brief, ID, "role", f"one of {', '.join(roles)}")
    name = brief.get("role")
    if name and not brief.role:
        yield brief.finding(ID, f"there is no role {quoted(name)}{hint(name, roles)}", "role")
    if brief.is_typed_research and not brief.get("angle"):
        yield brief.finding(ID, "`role` is missing or empty; give the agent's angle on the question", "role")


RULE = Rule(ID, check)
