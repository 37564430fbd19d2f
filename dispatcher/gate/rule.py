"""What a rule is. `gate/rules/` holds the rules, and says how to add one."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from dispatcher.brief.compile import Compiled
from dispatcher.gate.facts import Facts
from dispatcher.model.errors import Finding

Check = Callable[[Compiled, Facts], Iterable[Finding]]


class Rule(NamedTuple):
    id: str  # its name in findings, and in docs/rules.md
    check: Check  # yields the findings that refuse a brief
    warn: Check | None = None  # yields those that refuse nothing
    waivable: bool = True  # whether a human may let a finding through with `send --override`
