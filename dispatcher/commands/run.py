"""`run`: take a whole backlog through its checks and reviews to the target, with nobody there."""

import contextlib
import math
import os
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from dispatcher.backlog import merges, order, schedule, targets, vetting
from dispatcher.backlog.backlog import Backlog
from dispatcher.backlog.loop import Loop
from dispatcher.backlog.options import Options
from dispatcher.backlog.rehearsal import rehearse
from dispatcher.backlog.tickets import Ticket, read_tickets
from dispatcher.hosts.refreshing import refresh
from dispatcher.lifecycle import claims
from dispatcher.lifecycle.context import Context, Folder, open_context
from dispatcher.lifecycle.reactions import notify
from dispatcher.model.backlog import Outcome, TicketResult, timed_out
from dispatcher.model.errors import BadInput, Refused, refusal
from dispatcher.project import Project
from dispatcher.store import audit, markers
from dispatcher.store.locks import is_locked, lock_path
from dispatcher.system.files import try_lock
from dispatcher.workspace.worktrees import branch_tip

Note = Callable[[str], None]


def run(
    *paths: str | os.PathLike[str],
    max: int | None = None,
    hosts: str | Sequence[str] | None = None,
    review: bool = False,
    onto: str | None = None,
    land: bool = True,
    pr: bool = False,
    unchecked: bool = False,
    dry_run: bool = False,
    timeout: float | None = None,
    runtime: str | None = None,
    socket: str | None = None,
    cwd: Folder = None,
    tell: Callable[[TicketResult], None] = lambda _: None,
    note: Note = lambda _: None,
) -> list[TicketResult]:
    """Run the tickets of fleet files, briefs and folders, and return how each one stands at the end.

    Calling it again carries on, and sends and lands nothing twice. `tell` is given each change of a ticket,
    and `note` each warning or other line for a person.
    """
    deadline = math.inf if timeout is None else time.monotonic() + timeout
    options = Options(max, review, onto, land, pr, unchecked, runtime, socket, _host_names(hosts))
    project = Project.load(Path(cwd or "."))
    tickets = read_tickets(paths, project, targets.Finder(project.repo, options))
    with open_context(project.repo) as context:
        context.check_writable()
        backlog = Backlog(context, project, tickets, options, note)
        if not dry_run:
            refresh(context, markers.live(context.repo))
        _vet(backlog, tickets, dry_run)
        if dry_run:
            return rehearse(backlog)
        with _only_run(context, tickets, deadline, note) as is_ours:
            if not is_ours:
                backlog.look_at_all()
                return timed_out(backlog.results(schedule.decide(backlog.board())))
            _prepare(backlog, tickets)
            backlog.look_at_all()
            _ask_hosts(backlog)
            results = Loop(backlog, tell).run(deadline)
    if backlog.red_target and all(result.outcome is Outcome.QUEUED for result in results):
        raise Refused(backlog.red_target.detail)
    return results


def _host_names(hosts: str | Sequence[str] | None) -> tuple[str, ...]:
    if hosts is None:
        return ()
    names = [name.strip() for name in (hosts.split(",") if isinstance(hosts, str) else hosts)]
    if not names or not all(names):
        raise BadInput("--hosts takes names with commas between them, such as `box,local`")
    return tuple(dict.fromkeys(names))


def _ask_hosts(backlog: Backlog) -> None:
    unfinished = backlog.with_outcome(Outcome.QUEUED, Outcome.RUNNING, Outcome.NEEDS_YOU)
    backlog.roster.ask_all(post for ticket in unfinished for post in backlog.placement.posts_for(ticket))


def _vet(backlog: Backlog, tickets: Sequence[Ticket], dry_run: bool) -> None:
    """Raise if there is any reason to start nothing."""
    context, project, options = backlog.context, backlog.project, backlog.options
    findings = order.resolve_names(context, tickets)
    backlog.look_at_all()
    unsent = [ticket for ticket in tickets if not backlog.has_been_sent(ticket)]
    report = vetting.gate_tickets(project, tickets, unsent, options)
    findings += report.findings
    if findings:
        if not dry_run:
            audit.record(context.repo, "refusal", None, error="run", findings=list(map(str, findings)))
        raise refusal(findings, report.warnings, "Nothing was started.")
    unfinished = backlog.with_outcome(Outcome.QUEUED, Outcome.RUNNING, Outcome.NEEDS_YOU)
    vetting.check_can_finish(project, unfinished, options)
    # With `--hosts`, each host is asked about its own agents.
    here = [] if options.hosts else [ticket for ticket in unfinished if not backlog.is_on_a_host(ticket)]
    agents = vetting.choose_agents(project, here, options)
    backlog.placement.runtimes = {one.ticket_id: one.choice.runtime.name for one in agents if one.ticket_id}
    backlog.warn(map(str, report.warnings))
    choices = {(agent.role, agent.choice.runtime.name): agent.choice for agent in agents}
    for (role, _runtime), choice in choices.items():
        if choice.stops_at_permissions:
            backlog.warn([f"the role {role} will wait for you: {choice.stops_at_permissions}"])


@contextlib.contextmanager
def _only_run(context: Context, tickets: Sequence[Ticket], deadline: float, note: Note) -> Iterator[bool]:
    """Wait for any other `run` of these tickets. Gives False if that is still at it by the deadline."""
    name = f"run-{audit.digest(' '.join(sorted(ticket.id for ticket in tickets)))[:16]}"
    if is_locked(context.repo, name):
        note("waiting for another `run` of this backlog to end")
    with try_lock(lock_path(context.repo, name), patience=deadline - time.monotonic()) as lock:
        yield lock is not None


def _prepare(backlog: Backlog, tickets: Sequence[Ticket]) -> None:
    """Make or fetch the targets, and finish what a kill or an earlier run has left."""
    context, options = backlog.context, backlog.options
    repo = context.repo
    if options.onto and not branch_tip(repo, options.onto):
        start = targets.start_of_new_branch(repo, options.onto, [ticket.brief for ticket in tickets])
        targets.make_branch(repo, options.onto, start)
    claims.undo_every_stale(context)
    if options.pr:
        backlog.finder.trouble_at_github = merges.fetch_and_close_merged(context, tickets)
    notify.give_what_is_pending(repo, context.ledger)
