"""`plan`: every check that comes before a `send` makes anything. It changes nothing.

`execute` carries a plan out, `send --dry-run` prints one, and `fleet` makes several together.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from dispatcher import gate
from dispatcher.brief.compile import Compiled, compile_brief
from dispatcher.brief.load import Source
from dispatcher.lifecycle import claims, dependencies, fresh, named_pane, prepare, start_point
from dispatcher.lifecycle.choice import Choice, choose
from dispatcher.lifecycle.context import Context
from dispatcher.lifecycle.named_pane import NamedPane
from dispatcher.model.errors import BadInput, DispatchError, Finding, Refused
from dispatcher.model.hosts import Guest, Host
from dispatcher.project import Project
from dispatcher.workspace.branches import Branch, list_branches


@dataclass
class Options:
    """Those of `send`."""

    pane: str | None = None
    runtime: str | None = None
    socket: str | None = None
    fresh: bool = False
    submit: bool = True
    override: str | None = None
    receipt_timeout: float | None = None
    when_ready: float = 0
    restart: bool = False
    host: Host | None = None  # Where it is to run, if not here.
    guest: Guest | None = None  # Where it comes from, if not from here.
    review_of: str | None = None  # The token of the dispatch that this one reviews for `run`.


@dataclass
class Plan:
    project: Project
    brief: Compiled
    options: Options
    findings: list[Finding]  # With any, only a person's override lets the brief go.
    warnings: list[Finding]
    base_commit: str | None
    start_commit: str | None
    # Where it goes: to a pane that is there, or to an agent that will be launched.
    pane: NamedPane | None = None
    choice: Choice | None = None
    target: str | None = None  # The full ref of the branch that the work is meant for.
    upstream: str | None = None  # The full ref of the remote's branch that a new branch continues.
    given_up: list[str] = field(default_factory=list)  # The full refs that `--restart` is to save.
    launch_warnings: list[Finding] = field(default_factory=list)
    obstacle: DispatchError | None = None  # Why its worktree cannot be made, used or moved.

    @property
    def worktree(self) -> Path:
        assert self.brief.worktree, "no override waives the worktree"
        return self.brief.worktree

    @property
    def runtime(self) -> str | None:
        """The runtime that was asked for, if any was."""
        return self.options.runtime or self.brief.wanted_agent.runtime

    @property
    def moves_worktree(self) -> bool:
        return self.options.fresh and self.worktree != self.project.repo.main

    @property
    def may_go(self) -> bool:
        """Whether it has no findings, or only such as the override that was asked for may waive."""
        if self.options.override is None:
            return not self.findings
        return all(gate.waivable(finding) for finding in self.findings)


def plan(context: Context, project: Project, source: Source, options: Options) -> Plan:
    """Check one brief. Raises only for bad options, or a pane or an agent CLI that is not there."""
    _check_options(options)
    pane = None
    place = None
    if options.pane is not None:
        pane = named_pane.resolve(project.repo, options.pane, options.socket)
        if source.typed or options.fresh:
            place = pane.place(options.fresh)
    brief = compile_brief(source, project, place)
    (planned,) = plan_together(context, project, [brief], options, pane)
    return planned


def plan_together(
    context: Context,
    project: Project,
    briefs: Sequence[Compiled],
    options: Options,
    pane: NamedPane | None = None,
) -> list[Plan]:
    """Check several briefs, against each other too."""
    plans = _gate(context, project, briefs, options, pane)
    if not all(planned.may_go for planned in plans):
        return plans
    branches = list_branches(project.repo.here)
    for planned in plans:
        _choose_runtime(planned)
        try:
            _find_start(planned, branches)
            _check_worktree(planned)
        except DispatchError as error:
            planned.obstacle = error
    return plans


def choose_and_check(planned: Plan) -> None:
    """Finish a plan whose gate and start point are another machine's. Raises if it cannot be carried out."""
    _choose_runtime(planned)
    _check_worktree(planned)


def _check_options(options: Options) -> None:
    if options.host and options.override is not None:
        raise Refused("--override is refused with --host; correct the brief, or send it on this machine")
    if options.host and (options.pane is not None or options.socket):
        raise BadInput("--host launches an agent in that host's own tmux; leave out --pane and --socket")
    if options.fresh and options.pane is None:
        raise BadInput("--fresh reuses a pane; add --pane, or leave it out to launch a new agent")
    if options.restart and options.pane is not None and not options.fresh:
        raise BadInput("--restart with --pane has to move the pane's worktree; add --fresh")
    if options.override is not None and not options.override.strip():
        raise BadInput("--override needs a reason, which goes on the record")


def _gate(
    context: Context, project: Project, briefs: Sequence[Compiled], options: Options, pane: NamedPane | None
) -> list[Plan]:
    live = claims.standing(context)
    reports = gate.lint_many(briefs, project, [marker.claim() for marker in live], together=True)
    plans = []
    for brief, report in zip(briefs, reports, strict=True):
        findings = [*report.findings, *claims.unfinished_findings(context, live, brief)]
        if pane:
            findings += claims.pane_findings(pane.listed.pane, live, brief)
        warnings = list(report.warnings)
        plans.append(
            Plan(project, brief, options, findings, warnings, report.base_commit, report.start_commit, pane)
        )
    return plans


def _choose_runtime(planned: Plan) -> None:
    wanted = planned.brief.wanted_agent
    if planned.pane and (wanted.model or wanted.effort):
        warning = "the pane's agent keeps its own model and effort; for the brief's, leave out --pane"
        planned.launch_warnings.append(Finding("runtime", warning))
    if not planned.pane and not planned.options.host:
        in_main_checkout = planned.worktree == planned.project.repo.main
        planned.choice = choose(planned.brief.role, planned.options.runtime, in_main_checkout, wanted)
        planned.launch_warnings += [Finding("runtime", warning) for warning in planned.choice.warnings]


def _find_start(planned: Plan, branches: dict[str, Branch]) -> None:
    """Settle where the work starts. The gate knows only `Base`, and the branch may exist."""
    if not planned.base_commit:
        return
    finder = start_point.Finder(planned.project.repo, branches, planned.brief, planned.base_commit)
    branch = planned.brief.branch
    if not branch:
        found = finder.detached_at(planned.start_commit)
    elif planned.options.restart:
        found = finder.restarted(branch)
    elif planned.moves_worktree or not (planned.worktree / ".git").exists():
        found = finder.on_branch(branch)
    else:
        found = finder.in_place(branch)
    planned.base_commit = found.base_commit
    planned.start_commit = found.start_commit
    planned.target = found.target
    planned.upstream = found.upstream
    planned.given_up = found.given_up
    planned.warnings += found.warnings


def _check_worktree(planned: Plan) -> None:
    """Raise if the brief's worktree cannot be made, used or moved."""
    repo = planned.project.repo
    if planned.options.host:
        if not planned.brief.isolated:
            raise Refused("it would work in the host's own checkout; give the brief a role with a worktree")
        if planned.brief.branch:
            prepare.refuse_if_checked_out(repo, planned.brief.branch, worktree=None)
    elif not planned.pane:
        warnings = prepare.check_worktree(repo, planned.brief, planned.start_commit, planned.options.socket)
        warnings += dependencies.warnings(planned.project, planned.worktree)
        planned.launch_warnings += [Finding("worktree", warning) for warning in warnings]
    # An agent that we are to wait for may yet commit.
    elif planned.moves_worktree and not planned.options.when_ready and (planned.worktree / ".git").exists():
        fresh.check_movable(repo, planned.worktree, planned.start_commit)
