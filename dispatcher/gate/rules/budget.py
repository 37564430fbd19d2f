"""The write budget is at least 1, and below the tool quota."""

from collections.abc import Iterator

from dispatcher.brief.compile import Compiled
from dispatcher.brief.values import whole_number
from dispatcher.gate.facts import Facts
from dispatcher.model.errors import Finding
from dispatcher.reading.names import quoted

ID = "budget"


def check(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    for key in ("tool_quota", "write_budget"):
        written = brief.get(key)
        if brief.demands(key) and written and not whole_number(written):
            yield brief.finding(ID, f"`{key}` is {quoted(written)}; give a whole number of at least 1", key)
    quota = brief.quota
    if brief.demands("write_budget") and quota and 0 < quota.tool_quota <= quota.write_budget:
        problem = f"a `write_budget` of {quota.write_budget} leaves no call to read with"
        yield brief.finding(
            ID, f"{problem}; keep it below the `tool_quota` of {quota.tool_quota}", "write_budget"
        )
