"""A field that the tool acts on has one value, so that tool and agent cannot read it differently."""

import os
from collections.abc import Callable, Iterator

from dispatcher.brief.compile import Compiled
from dispatcher.gate.facts import Facts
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
}


def check(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    for key, plain in _COMPARED_AS.items():
        entries = [entry for entry in brief.entries(key) if entry.value]
        if other := next((entry for entry in entries if plain(entry.value) != plain(entries[0].value)), None):
            label = brief.known[fold(key)].label
            problem = f"`{label}:` is {quoted(other.value)} here but {quoted(entries[0].value)} above"
            yield brief.finding(ID, f"{problem}; remove one, or put it in a quotation (`> `)", other.line)
