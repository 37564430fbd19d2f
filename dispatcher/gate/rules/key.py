"""A typed brief has only known keys, once each, with values of the right shape."""

from collections.abc import Iterator

from dispatcher.brief.compile import Compiled
from dispatcher.brief.typed import RULE
from dispatcher.gate.facts import Facts
from dispatcher.model.errors import Finding

ID = RULE


def check(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    yield from brief.typed.findings if brief.typed else ()


def warn(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    yield from brief.typed.warnings if brief.typed else ()
