"""A typed brief has only known keys, once each, with values of the right shape.

Passes: `branch: retry`
Fails:  `brnach: retry`
"""

from collections.abc import Iterator

from dispatcher.brief.compile import Compiled
from dispatcher.brief.typed import KEY_RULE
from dispatcher.gate.facts import Facts
from dispatcher.gate.rule import Rule
from dispatcher.model.errors import Finding

ID = KEY_RULE


def check(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    # `brief/typed.py` finds these as it reads the keys, since the rendered text no longer shows them.
    if brief.typed:
        yield from brief.typed.findings


def warn(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    if brief.typed:
        yield from brief.typed.warnings


RULE = Rule(ID, check, warn=warn)
