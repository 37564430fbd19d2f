"""`Footprint:` holds paths or globs inside the repository. Where the genre demands none, faults warn."""

from collections.abc import Iterator

from dispatcher.brief.compile import Compiled
from dispatcher.brief.paths import read_footprint
from dispatcher.gate.facts import Facts
from dispatcher.model.errors import Finding

ID = "footprint"


def check(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    if brief.demands("footprint") and brief.get("footprint"):
        yield from _faults(brief, "")


def warn(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    # With no usable pattern at all (`Footprint: none`), the brief simply has no footprint.
    if not brief.demands("footprint") and brief.footprint:
        yield from _faults(brief, " (it is left out of the footprint)")


def _faults(brief: Compiled, outcome: str) -> Iterator[Finding]:
    faults = [(fault, entry.line) for entry in brief.entries(ID) for fault in read_footprint(entry.value)[1]]
    for fault, line in faults:
        yield brief.finding(ID, fault + outcome, line)
    if not faults and not brief.footprint:
        yield brief.finding(ID, "the Footprint names no path; list the files that may change", "footprint")
