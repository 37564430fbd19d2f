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
        tags = [tag for tag in brief.parsed.snippet_tags if tag.name == snippet.name]
        if not tags:
            yield brief.finding(ID, f"[snippet: {snippet.name}] is missing; {FIX_ADDS_IT}")
        elif not any(tag.words for tag in tags):
            message = (
                f"[snippet: {snippet.name}] is missing its words; `dispatch-ticket lint --fix` adds them"
            )
            yield brief.finding(ID, message, tags[0].line)


def warn(brief: Compiled, facts: Facts) -> Iterator[Finding]:
    for tag in brief.parsed.snippet_tags:
        snippet = facts.project.config.snippets.get(tag.name)
        if snippet and tag.words and not snippet.is_worded(tag.words):
            problem = f"[snippet: {tag.name}] differs from the registry's words"
            yield brief.finding(ID, f"{problem}; `dispatch-ticket lint --fix` refreshes it", tag.line)


RULE = Rule(ID, check, warn=warn)
