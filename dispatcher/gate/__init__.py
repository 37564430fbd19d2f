"""The gate: every rule on a brief, with all findings at once."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from dispatcher.brief.compile import Compiled
from dispatcher.gate.claims import Owners, claim_findings
from dispatcher.gate.facts import Facts
from dispatcher.gate.overlap import Reader
from dispatcher.gate.rules import RULES, size, unsafe_bytes
from dispatcher.model.claim import Claim
from dispatcher.model.errors import Finding
from dispatcher.project import Project

__all__ = ["Facts", "Report", "claim_findings", "lint", "lint_many", "text_findings", "waivable"]


class Report(NamedTuple):
    findings: tuple[Finding, ...]
    warnings: tuple[Finding, ...]
    base_commit: str | None
    start_commit: str | None  # where the worktree starts: `Commit` for a reviewer, else `Base`


def lint(
    brief: Compiled, project: Project, live_claims: Sequence[Claim] = (), facts: Facts | None = None
) -> Report:
    return lint_many([brief], project, live_claims, facts=facts)[0]


def lint_many(
    briefs: Sequence[Compiled],
    project: Project,
    live_claims: Sequence[Claim] = (),
    together: bool = False,
    *,
    ignore_own_claim: bool = False,
    facts: Facts | None = None,
) -> list[Report]:
    """With `together`, each brief is also checked against those before it."""
    facts = facts or Facts(project, briefs)
    claims = [brief.claim() for brief in briefs]
    reader = Reader(project.repo.main, [*claims, *live_claims], project.config.shared_paths)
    live = Owners(reader, live_claims, are_live=True)
    earlier = Owners(reader, (), are_live=False)
    reports = []
    for brief, claim in zip(briefs, claims, strict=True):
        clashes = live.clashes(claim, ignored_id=claim.id if ignore_own_claim else None)
        clashes += earlier.clashes(claim)
        if together and claim.id:
            earlier.add(claim)
        findings = [finding for rule in RULES for finding in rule.check(brief, facts)]
        findings += [brief.finding(clash.rule, clash.message, clash.field) for clash in clashes]
        warnings = [warning for rule in RULES if rule.warn for warning in rule.warn(brief, facts)]
        base = facts.commit(brief.base)
        start = facts.commit(brief.commit) if brief.detached and brief.commit else base
        reports.append(Report(_by_line(findings), _by_line(warnings), base, start))
    return reports


def waivable(finding: Finding) -> bool:
    """Whether a human may override it. A claim is in no rule's file, and so never is."""
    return any(rule.waivable for rule in RULES if rule.id == finding.rule)


def text_findings(text: str) -> list[Finding]:
    """The rules on bytes and size, for a follow-up."""
    findings = [Finding(unsafe_bytes.ID, message, line + 1) for line, message in unsafe_bytes.faults(text)]
    return findings + [Finding(size.ID, message) for message in size.faults(text)]


def _by_line(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(dict.fromkeys(findings), key=lambda finding: (not finding.line, finding.line or 0)))
