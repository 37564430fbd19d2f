"""The gate: every rule on a brief, with all findings at once."""

import sys
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from dispatcher.brief.compile import Compiled
from dispatcher.gate.claims import Clash, Owners, claim_findings
from dispatcher.gate.facts import Facts
from dispatcher.gate.overlap import Reader
from dispatcher.gate.rules import RULES
from dispatcher.model.claim import Claim
from dispatcher.model.errors import Finding
from dispatcher.project import Project

__all__ = [
    "ALREADY_PASSES",
    "Report",
    "all_findings",
    "all_warnings",
    "claim_findings",
    "lint",
    "lint_many",
    "waivable",
]

# Of an entry of `must_pass`. It takes a worktree to find, so it is no rule of `RULES`.
ALREADY_PASSES = "already-passes"


class Report(NamedTuple):
    """What the gate found in one brief. With no findings, the brief passes."""

    findings: tuple[Finding, ...]
    warnings: tuple[Finding, ...]
    base_commit: str | None
    start_commit: str | None  # where the worktree starts: `Commit` for a reviewer, else `Base`


def lint(brief: Compiled, project: Project, live_claims: Sequence[Claim] = ()) -> Report:
    """Check one brief against every rule, and against what the live dispatches own."""
    (report,) = lint_many([brief], project, live_claims)
    return report


def lint_many(
    briefs: Sequence[Compiled],
    project: Project,
    live_claims: Sequence[Claim] = (),
    together: bool = False,
    *,
    ignore_own_claim: bool = False,
) -> list[Report]:
    """Check several briefs, and return a report for each.

    With `together`, each brief is also checked against those before it. With `ignore_own_claim`, a brief
    does not clash with the live dispatch that has its id.
    """
    facts = Facts(project, briefs)
    claims = [brief.claim() for brief in briefs]
    reader = Reader(project.repo.main, [*claims, *live_claims], project.config.shared_paths)
    live = Owners(reader, live_claims, are_live=True)
    earlier = Owners(reader, (), are_live=False)

    reports = []
    for brief, claim in zip(briefs, claims, strict=True):
        ignored_id = claim.id if ignore_own_claim else None
        clashes = live.clashes(claim, ignored_id) + earlier.clashes(claim)
        reports.append(_report(brief, facts, clashes))
        if together and claim.id:
            earlier.add(claim)
    return reports


def _report(brief: Compiled, facts: Facts, clashes: Iterable[Clash]) -> Report:
    """Run every rule on a brief, and add its clashes with other claims."""
    findings: list[Finding] = []
    warnings: list[Finding] = []
    for rule in RULES:
        findings.extend(rule.check(brief, facts))
        if rule.warn:
            warnings.extend(rule.warn(brief, facts))
    for clash in clashes:
        findings.append(brief.finding(clash.rule, clash.message, clash.field))

    base_commit = facts.commit(brief.base)
    start_commit = base_commit
    if brief.detached and brief.commit:
        start_commit = facts.commit(brief.commit)
    return Report(_by_line(findings), _by_line(warnings), base_commit, start_commit)


def all_findings(reports: Iterable[Report]) -> list[Finding]:
    """Return the findings of several reports. One in a fleet's defaults, which each brief has, comes once."""
    findings: list[Finding] = []
    for report in reports:
        findings += report.findings
    return list(dict.fromkeys(findings))


def all_warnings(reports: Iterable[Report]) -> list[Finding]:
    """Return the warnings of several reports, each once."""
    warnings: list[Finding] = []
    for report in reports:
        warnings += report.warnings
    return list(dict.fromkeys(warnings))


def waivable(finding: Finding) -> bool:
    """Return whether a human may override a finding. A clash of claims is no rule's, so nobody may."""
    if finding.rule == ALREADY_PASSES:
        return True
    return any(rule.waivable for rule in RULES if rule.id == finding.rule)


def _by_line(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Sort findings by line, without repeats. Those that have no line come last."""
    unique = dict.fromkeys(findings)
    return tuple(sorted(unique, key=lambda finding: finding.line or sys.maxsize))
