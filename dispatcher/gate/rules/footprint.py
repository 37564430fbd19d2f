"""`Footprint:` holds paths or globs inside the repository. Where the genre demands none, faults warn.

Passes: `Footprint: src/**/*.py, README.md (one line)`
Fails:  `Footprint: the basket code`
"""

from collections.abc import Iterator

from dispatcher.brief.compile import Compiled
from dispatcher.brief.paths import read_footprint
from dispatcher.gate.facts import Facts
from dispatcher.gate.rule import Rule
from dispatcher.model.errors import Finding

ID = "footprint"


def check(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    if brief.demands("footprint") and brief.get("footprint"):
        yield from _faults(brief, "")


def warn(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    # With no usable pattern at all (`Footprint: none`), the brief simply has no footprint.
    if not brief.demands("footprint") and brief.footprint:
        yield from _faults(brief, " (it is left out of the footprint)")


def _faults(brief: Compiled, outcome: str) -> list[Finding]:
    """Return a finding for each entry that is no pattern. `outcome` is added to its message."""
    findings = []
    for entry in brief.all_entries("footprint"):
        for fault in read_footprint(entry.value).faults:
            findings.append(brief.finding(ID, fault + outcome, entry.line))
    if not findings and not brief.footprint:
        message = "the Footprint names no path; list the files that may change"
        findings.append(brief.finding(ID, message, "footprint"))
    return findings


RULE = Rule(ID, check, warn=warn)
