"""All that `run` checks before it starts anything."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from dispatcher import gate
from dispatcher.backlog.options import Options
from dispatcher.backlog.tickets import Ticket
from dispatcher.brief.settings import WantedAgent
from dispatcher.gate.claims import Owners
from dispatcher.gate.overlap import Reader
from dispatcher.landing import github
from dispatcher.landing.worktree import refuse_if_unchecked
from dispatcher.lifecycle.choice import Choice, choose
from dispatcher.model import footprint
from dispatcher.model.errors import Finding, Refused
from dispatcher.project import Project
from dispatcher.reading.names import quoted
from dispatcher.system.git import git_maybe

REVIEWER = "reviewer"
_OF_MISSING_FILES = ("cites", "inputs")


def gate_tickets(
    project: Project, tickets: Sequence[Ticket], unsent: Sequence[Ticket], options: Options
) -> gate.Report:
    """Check the tickets that are yet to be sent, and all against each other. Overlap is no finding."""
    by_id = {ticket.id: ticket for ticket in tickets}
    reports = gate.lint_many([ticket.brief for ticket in unsent], project)
    findings = list(_shared_claims(project, tickets))
    for ticket, report in zip(unsent, reports, strict=True):
        findings += [one for one in report.findings if not _is_yet_to_be_made(one, ticket, by_id)]
        if report.base_commit:
            findings += _where_it_lands(ticket, options)
    return gate.Report(tuple(dict.fromkeys(findings)), tuple(gate.all_warnings(reports)), None, None)


def _shared_claims(project: Project, tickets: Sequence[Ticket]) -> Iterator[Finding]:
    earlier = Owners(Reader(project.repo.main, (), ()), (), are_live=False)
    for ticket in tickets:
        claim = ticket.brief.claim()._replace(footprint=())
        for clash in earlier.clashes(claim):
            yield ticket.brief.finding(clash.rule, clash.message, clash.field)
        if claim.id:
            earlier.add(claim)


def _is_yet_to_be_made(finding: Finding, ticket: Ticket, by_id: Mapping[str, Ticket]) -> bool:
    """Whether a finding is about a file that an earlier ticket may write. Its own start will tell."""
    if finding.rule not in _OF_MISSING_FILES:
        return False
    named = [*ticket.brief.inputs, *(cite.path for cite in ticket.brief.cites)]
    paths = [path for path in named if quoted(path).strip("'\"") in finding.message]
    for earlier in _all_before(ticket, by_id):
        for path in paths:
            is_its_output = (earlier.brief.output_path or "").startswith(path)
            if is_its_output or footprint.covers(earlier.brief.footprint, path):
                return True
    return False


def _all_before(ticket: Ticket, by_id: Mapping[str, Ticket]) -> Iterator[Ticket]:
    seen = set()
    pending = list(ticket.after)
    while pending:
        name = pending.pop()
        if name not in seen:
            seen.add(name)
            yield by_id[name]
            pending += by_id[name].after


def _where_it_lands(ticket: Ticket, options: Options) -> list[Finding]:
    brief = ticket.brief
    if not brief.branch:
        return []
    if not brief.isolated and (options.onto or options.pr):
        problem = f"it would work on {brief.branch} itself, which --onto and --pr leave alone"
        return [brief.finding("isolation", f"{problem}; give it a role with a worktree", "role")]
    if not brief.isolated and options.review:
        problem = f"its commits would be on {brief.branch} before --review could pass them"
        return [brief.finding("isolation", f"{problem}; give it a role with a worktree", "role")]
    if not ticket.target and options.land and ticket.owes_commits:
        problem = f"{quoted(brief.base or '')} is no local branch, so the work has nowhere to land"
        return [brief.finding("base", f"{problem}; name one, or add --onto BRANCH", "base")]
    return []


class Agent(NamedTuple):
    """How the agent of a ticket, or the reviewer of any, will be started."""

    ticket_id: str | None
    role: str
    choice: Choice


def choose_agents(project: Project, tickets: Sequence[Ticket], options: Options) -> list[Agent]:
    """Return the agents that are needed. Raises if one cannot do its job."""

    @cache
    def choice_for(role_name: str, wanted: WantedAgent) -> Choice:
        role = project.roles[role_name]
        return choose(role, options.runtime, role.isolation == "none", wanted)

    @cache
    def cannot_commit(role_name: str, wanted: WantedAgent) -> str | None:
        return choice_for(role_name, wanted).cannot_commit

    agents = []
    for ticket in tickets:
        role, wanted = ticket.brief.role, ticket.brief.wanted_agent
        if not role:
            continue
        if ticket.owes_commits and (why := cannot_commit(role.name, wanted)):
            raise Refused(f"the role {role.name} owes commits, so nothing was started: {why}")
        agents.append(Agent(ticket.id, role.name, choice_for(role.name, wanted)))
    if options.review and any(ticket.owes_commits for ticket in tickets):
        agents.append(Agent(None, REVIEWER, choice_for(REVIEWER, WantedAgent())))
    return agents


def check_can_finish(project: Project, tickets: Sequence[Ticket], options: Options) -> None:
    """Raise if the work of these tickets could not be committed, or could not land."""
    if not any(ticket.owes_commits for ticket in tickets):
        return
    if not git_maybe(project.repo.main, "var", "GIT_COMMITTER_IDENT"):
        raise Refused(
            "git does not know who commits, so nothing was started; "
            "set `git config user.name` and `git config user.email`"
        )
    if options.land:
        refuse_if_unchecked(project.config, options.unchecked)
    if options.pr:
        github.check_installed()
