"""Every module here is a rule.

It has an `ID` and a `check(brief, facts)` that yields findings. It may have a `warn` of the same shape,
and `WAIVABLE = False` if no human may override it.
"""

import os
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import NamedTuple

from dispatcher.brief.compile import Compiled
from dispatcher.gate.facts import Facts
from dispatcher.model.errors import Finding

Check = Callable[[Compiled, Facts], Iterable[Finding]]


class Rule(NamedTuple):
    id: str
    check: Check
    warn: Check | None
    waivable: bool


def _load(name: str) -> Rule:
    module = import_module(f"{__name__}.{name}")
    return Rule(module.ID, module.check, getattr(module, "warn", None), getattr(module, "WAIVABLE", True))


_FILES = sorted(os.listdir(os.path.dirname(__file__)))
RULES = tuple(_load(name[:-3]) for name in _FILES if name.endswith(".py") and name[0].isalpha())
