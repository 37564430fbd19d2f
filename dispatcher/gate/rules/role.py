"""`Role:` names a role of the project."""

from collections.abc import Iterator

from dispatcher.brief.compile import Compiled
from dispatcher.gate.absent import absent
from dispatcher.gate.facts import Facts
from dispatcher.model.errors import Finding
from dispatcher.reading.names import hint, quoted

ID = "role"


def check(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    roles = facts.project.roles
    yield from absent(brief, ID, "role", f"one of {', '.join(roles)}")
    if (name := brief.get("role")) and not brief.role:
        yield brief.finding(ID, f"there is no role {quoted(name)}{hint(name, roles)}", "role")
    if brief.typed and "thread_id" in brief.typed.values and not brief.get("angle"):
        yield brief.finding(ID, "`role` is missing or empty; give the agent's angle on the question", "role")
