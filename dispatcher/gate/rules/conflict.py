"""A field that the tool acts on has one value, so that tool and agent cannot read it differently.

Passes: `Base: main`, given twice
Fails:  `Base: main`, and further down `Base: release`
"""

import os
from collections.abc import Callable, Iterator

from dispatcher.brief.compile import Compiled
from dispatcher.gate.facts import Facts
from dispatcher.gate.rule import Rule
from dispatcher.model.errors import Finding
from dispatcher.reading.names import fold, quoted

ID = "conflict"
_COMPARED_AS: dict[str, Callable[[str], str]] = {
    "dispatch_id": str,
    "role": str.lower,
    "genre": str.lower,
    "branch": str,
    "base": str,
    "worktree": os.path.normpath,
    "isolation": str.lower,
    "retries": str,
}


def check(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    for key in _COMPARED_AS:
        yield from _check_field(brief, key)


def _check_field(brief: Compiled, key: str) -> Iterator[Finding]:
    """Yield a finding at the first value of a field that differs from the one above it."""
    entries = [entry for entry in brief.all_entries(key) if entry.value]
    if not entries:
        return
    first, *others = entries
    comparable = _COMPARED_AS[key]
    for other in others:
        if comparable(other.value) != comparable(first.value):
            label = brief.known[fold(key)].label
            problem = f"`{label}:` is {quoted(other.value)} here but {quoted(first.value)} above"
            yield brief.finding(ID, f"{problem}; remove one, or put it in a quotation (`> `)", other.line)
            return


RULE = Rule(ID, check)
