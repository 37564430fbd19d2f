"""Each `file:line` in `Cites:` is real at `Base`.

Passes: `Cites: src/app.py:3, 12-20`, if the file has 20 lines
Fails:  `Cites: src/app.py:21`
"""

from collections.abc import Iterator

from dispatcher.brief.compile import Compiled
from dispatcher.brief.paths import Cite, read_cites
from dispatcher.gate.facts import Facts
from dispatcher.gate.rule import Rule
from dispatcher.model.errors import Finding
from dispatcher.reading.names import quoted

ID = "cites"


def check(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    if not brief.demands("cites") or not brief.get("cites"):
        return
    if not brief.cites:
        yield brief.finding(ID, "`Cites:` holds no file:line; point at the bug, as in src/app.py:12", "cites")
        return
    base = facts.commit(brief.base)
    for entry in brief.all_entries("cites"):
        cites, lineless = read_cites(entry.value)
        for path in lineless:
            yield brief.finding(ID, f"{quoted(path)} has no line; write it as file:line", entry.line)
        if not base:
            continue  # The rule `base` reports that.
        for cite in cites:
            line_count = facts.line_count(base, cite.path)
            if fault := _fault(cite, line_count, brief.base):
                yield brief.finding(ID, f"{quoted(str(cite))} is not real: {fault}", entry.line)


def _fault(cite: Cite, lines: int | None, base: str | None) -> str | None:
    """Return what is wrong with a citation of a file that has so many lines, or None."""
    if lines is None:
        return f"there is no such file at {base}; give its path from the top of the repository"
    if not 1 <= cite.first <= cite.last:
        return "lines count from 1, and a range runs upward; correct it"
    if cite.last > lines:
        length = "1 line" if lines == 1 else f"{lines} lines"
        return f"the file has {length} at {base}; cite it as it is there"
    return None


RULE = Rule(ID, check)
