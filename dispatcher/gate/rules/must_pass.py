"""Each entry of `Must pass:` names a check of the project's, and gives it nothing but arguments.

Passes: `Must pass: tests tests/test_upload.py`
Fails:  `Must pass: tests --collect-only`
"""

from collections.abc import Iterator

from dispatcher.brief.compile import Compiled
from dispatcher.brief.must_pass import entries_of, read_demand
from dispatcher.gate.facts import Facts
from dispatcher.gate.rule import Rule
from dispatcher.model.errors import Finding
from dispatcher.project import Config
from dispatcher.reading.names import hint, quoted

ID = "must-pass"


def check(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    for field in brief.all_entries("must_pass"):
        for entry in entries_of(field.value):
            if fault := _fault(entry, facts.project.config):
                yield brief.finding(ID, f"{quoted(entry)} {fault}", "must_pass")


def _fault(entry: str, config: Config) -> str | None:
    try:
        demand = read_demand(entry)
    except ValueError as reason:
        return str(reason)
    named = config.checks.get(demand.check)
    if not config.checks:
        return "names a check, and the project has none; add `checks` to .dispatch/config.yaml"
    if not named:
        return f"begins with no check of the project's{hint(demand.check, config.checks)}"
    if demand.arguments and not named.takes_arguments:
        return f'has arguments that {named.name!r} would drop; add "$@" to its command in the config'
    return None


RULE = Rule(ID, check, waivable=False)
