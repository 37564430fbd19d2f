"""Line 1 is a plugin-qualified slash command, or a bare one that the role names.

Passes: `/my-plugin:build T-1`
Fails:  `/implement T-1`
"""

from collections.abc import Iterator

from dispatcher.brief.compile import Compiled
from dispatcher.gate.facts import Facts
from dispatcher.gate.rule import Rule
from dispatcher.model.errors import Finding
from dispatcher.reading.names import quoted

ID = "command"


def check(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    example = brief.role.command if brief.role else "/plugin:name"
    if not brief.command:
        found = quoted(brief.parsed.lines[0])
        yield brief.finding(ID, f"the first line is {found}, not a slash command; start with {example}", 0)
    elif ":" not in brief.command and brief.command != example:
        message = f"the command {brief.command} names no plugin, and could run another's; write {example}"
        yield brief.finding(ID, message, 0)


RULE = Rule(ID, check, waivable=False)
