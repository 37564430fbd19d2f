"""Each mandatory snippet is there, with words. Words other than the registry's draw a warning.

Passes: `[snippet: commit-cadence] Commit often.`
Fails:  `[snippet: commit-cadence]`
"""

from collections.abc import Iterator

from dispatcher.brief.compile import Compiled
from dispatcher.gate.absent import FIX_ADDS_IT
from dispatcher.gate.facts import Facts
from dispatcher.gate.rule import Rule
from dispatcher.model.errors import Finding

ID = "snippet"


def check(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    if not brief.role:
        return
    for snippet in facts.project.snippets_for(brief.role):
        markers = [marker for marker in brief.parsed.markers if marker.name == snippet.name]
        if not markers:
            yield brief.finding(ID, f"[snippet: {snippet.name}] is missing; {FIX_ADDS_IT}")
        elif not any(marker.words for marker in markers):
            message = (
                f"[snippet: {snippet.name}] is missing its words; `dispatch-ticket lint --fix` adds them"
            )
            yield brief.finding(ID, message, markers[0].line)


def warn(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    for marker in brief.parsed.markers:
        snippet = facts.project.config.snippets.get(marker.name)
        if snippet and marker.words and not snippet.is_worded(marker.words):
            problem = f"[snippet: {marker.name}] differs from the registry's words"
            yield brief.finding(ID, f"{problem}; `dispatch-ticket lint --fix` refreshes it", marker.line)


RULE = Rule(ID, check, warn=warn)
