"""The write budget is at least 1, and below the tool quota.

Passes: `Tool quota: 9` with `Write budget: 2`
Fails:  `Tool quota: 2` with `Write budget: 2`
"""

from collections.abc import Iterator

from dispatcher.brief.compile import Compiled
from dispatcher.brief.values import whole_number
from dispatcher.gate.facts import Facts
from dispatcher.gate.rule import Rule
from dispatcher.model.errors import Finding
from dispatcher.reading.names import quoted

ID = "budget"


def check(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    yield from _check_number(brief, "tool_quota")
    yield from _check_number(brief, "write_budget")
    quota = brief.quota
    if not quota or not brief.demands("write_budget"):
        return
    if 0 < quota.tool_quota <= quota.write_budget:
        problem = f"a `write_budget` of {quota.write_budget} leaves no call to read with"
        advice = f"keep it below the `tool_quota` of {quota.tool_quota}"
        yield brief.finding(ID, f"{problem}; {advice}", "write_budget")


def _check_number(brief: Compiled, key: str) -> Iterator[Finding]:
    written = brief.get(key)
    if brief.demands(key) and written and not whole_number(written):
        yield brief.finding(ID, f"`{key}` is {quoted(written)}; give a whole number of at least 1", key)


RULE = Rule(ID, check)
