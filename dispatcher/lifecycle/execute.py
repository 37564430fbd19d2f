"""`execute`: carry out a plan. With `send_brief`, these are the eight steps of a `send`."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from dispatcher.brief.compile import Compiled
from dispatcher.brief.load import Source
from dispatcher.brief.text import with_owned_elsewhere
from dispatcher.checks.worklog import Start, WorkLog
from dispatcher.lifecycle import claims, fresh, launch, prepare, proof, restart, watchers
from dispatcher.lifecycle.admit import admit
from dispatcher.lifecycle.context import Context
from dispatcher.lifecycle.fence_config import confirm_fence, note_agent
from dispatcher.lifecycle.follow_up import conclude
from dispatcher.lifecycle.new_turns import record_intent
from dispatcher.lifecycle.plan import Options, Plan, plan
from dispatcher.model.checks import Delivers
from dispatcher.model.claim import Claim
from dispatcher.model.dispatch import Dispatch
from dispatcher.model.limits import Limits
from dispatcher.project import Project
from dispatcher.runtimes.protocol import Cursor
from dispatcher.store import audit, marker_files, markers
from dispatcher.store.markers import Marker
from dispatcher.turns import composer
from dispatcher.turns.agent_pane import AgentPane
from dispatcher.turns.deliver import Delivery
from dispatcher.turns.recorder import TurnRecorder
from dispatcher.turns.submit import clear_conversation
from dispatcher.workspace import worktrees


@dataclass
class Company:
    """The other briefs that are being sent at the same time, as in a fleet."""

    claims: Sequence[Claim] = ()  # They may not be live yet.
    is_called_off: Callable[[], bool] = lambda: False  # Ctrl-C does not reach a sender in a thread.

    def stop_if_called_off(self) -> None:
        if self.is_called_off():
            raise KeyboardInterrupt


@dataclass
class _Readied:
    agent: AgentPane
    cursor: Cursor | None  # None if the agent needs a person before it can take the text.
    start: Start | None = None  # The first snapshot, if it could be taken while the agent started.
    warnings: list[str] = field(default_factory=list)


def send_brief(context: Context, project: Project, source: Source, options: Options) -> Dispatch:
    context.check_writable()
    claims.undo_every_stale(context)
    # 1. Read the brief, and resolve the pane's name.
    # 2. Run the gate.
    planned = plan(context, project, source, options)
    return execute(context, planned, Company())


def execute(context: Context, planned: Plan, company: Company) -> Dispatch:
    with claims.logging_refusal(context, planned.brief):
        marker = marker_for(planned, overridden=admit(planned))
        # 3. Write the marker. Until the claim stands, any failure undoes all that it lists.
        with claims.claim(context, planned.project, planned.brief, marker) as claim:
            saved = restart.restart_branch(context.repo, marker, planned.given_up)
            # 4. Check the pane, or make worktree and pane and launch the agent.
            readied = (
                _ready_named_pane(context, planned, marker, company)
                if planned.pane
                else _launch(context, planned, marker, company)
            )
            if planned.upstream and marker.branch:
                worktrees.set_upstream(context.repo, marker.branch, planned.upstream)
            # 5. Record the intent, and paste.
            delivery = _record_intent(context, planned, marker, readied, company)
            claim.stands = True
            try:
                if readied.cursor:
                    delivery.paste()
                    # 6. Submit.
                    delivery.submit(hold_back=not planned.options.submit)
            finally:
                # 7. Start the watcher, for a stalled turn too.
                watchers.ensure(context.repo, context.ledger, delivery.turn)
            # 8. Wait for the receipt.
            delivery.await_receipt()
            sent = conclude(context, delivery)
    sent.warnings = (*warnings_of(planned), *saved, *readied.warnings)
    confirm_fence(context.repo, marker, sent)
    return sent


def warnings_of(planned: Plan) -> list[str]:
    of_the_gate = [str(warning) for warning in planned.warnings]
    return of_the_gate + [warning.message for warning in planned.launch_warnings]


def marker_for(planned: Plan, overridden: bool) -> Marker:
    brief, project = planned.brief, planned.project
    claim = brief.claim()
    marker = Marker(
        id=claim.id,
        token=os.urandom(8).hex(),
        worktree=str(planned.worktree),
        ticket=claim.ticket,
        branch=claim.branch,
        footprint=claim.footprint,
        output_path=claim.output_path,
        inputs=brief.inputs,
        quota=brief.quota,
        role=brief.role.name if brief.role else None,
        is_review=brief.genre == "review",
        delivers=brief.role.delivers if brief.role else Delivers.REPLY,
        must_pass=brief.must_pass,
        retries=_retries(brief),
        limits=_limits(brief, project),
        brief_sha256=audit.digest(brief.text),
        brief_file=brief.source.path,
        spec_sha256=spec_digest(brief),
        review_of=planned.options.review_of,
        closes=brief.closes,
        workspace=brief.workspace or project.repo.main.name,
        base=brief.base,
        base_commit=planned.base_commit,
        start_commit=planned.start_commit,
        target=planned.target,
        overridden=overridden,
        host=planned.options.host,
        guest=planned.options.guest,
    )
    if planned.choice:
        marker.model = planned.choice.of_brief.model
        marker.effort = planned.choice.of_brief.effort
    if brief.detached:
        marker.shared_paths = ()
    elif claim.footprint:
        marker.shared_paths = tuple(project.config.shared_paths)
    if marker.host:
        marker.worktree = f"{marker.host.name}:{marker.id}"  # It names no folder here.
    elif planned.pane:
        marker.pane = planned.pane.listed.pane
    else:
        launch.list_new_pane(marker, planned.options.socket)
    return marker


def spec_digest(brief: Compiled) -> str:
    """Return the hash of what a brief asks for. Its footprint, its base and its role's words may change."""
    return audit.digest(brief.get("spec") or brief.get("criteria") or "")


def _retries(brief: Compiled) -> int | None:
    if brief.retries is not None:
        return brief.retries
    return brief.role.retries if brief.role else None


def _limits(brief: Compiled, project: Project) -> Limits:
    of_role = brief.role.limits if brief.role else Limits()
    return brief.limits.over(of_role).over(project.config.limits)


def _ready_named_pane(context: Context, planned: Plan, marker: Marker, company: Company) -> _Readied:
    pane, options = planned.pane, planned.options
    assert pane

    def attempt() -> _Readied:
        agent = pane.agent_for(planned.worktree, planned.runtime)
        # A `--fresh` that was killed may have left its `/clear` there.
        leftover = "/clear" if options.fresh else None
        return _Readied(agent, composer.prepare_composer(agent, planned.brief.text, leftover))

    readied = composer.when_ready(attempt, options.when_ready)
    if planned.moves_worktree:
        fresh.move_worktree(planned.project.repo, marker)
    prepare.bring_inputs(planned.project.repo, marker)
    if proof.is_needed(planned):
        proof.prove(context, planned, marker, company.stop_if_called_off)
        readied = composer.when_ready(attempt, options.when_ready)  # The checks may have taken minutes.
    if not options.fresh:
        return readied
    clear_conversation(readied.agent)
    return composer.when_ready(attempt, composer.ECHO_S)


def _launch(context: Context, planned: Plan, marker: Marker, company: Company) -> _Readied:
    assert planned.choice
    prepared = prepare.prepare_worktree(planned.project, marker)
    untouched_commit = prepared.untouched_commit
    if proof.is_needed(planned):
        proof.prove(context, planned, marker, company.stop_if_called_off)
        untouched_commit = None
    agent = launch.start_agent(context.repo, marker, planned.choice, planned.options.socket)
    readied = _Readied(agent, cursor=None, warnings=list(prepared.warnings))
    if not agent.runtime.quirks.edits_as_it_starts:
        readied.start = WorkLog(context.repo, context.ledger, marker).first_start(untouched_commit)
    readied.cursor = launch.await_composer(
        agent, lambda: composer.prepare_composer(agent, planned.brief.text), planned.options.when_ready
    )
    return readied


def _record_intent(
    context: Context, planned: Plan, marker: Marker, readied: _Readied, company: Company
) -> Delivery:
    company.stop_if_called_off()
    note_agent(marker, readied.agent)
    marker.worktree_is_ready = True
    markers.save(context.repo, marker)
    audit.record(
        context.repo,
        "dispatch",
        marker.id,
        pane=readied.agent.pane.id,
        runtime=marker.runtime,
        overridden=marker.overridden,
        sha256=marker.brief_sha256,
    )
    others = {claim.id: claim for claim in (*company.claims, *marker_files.live_claims(context.repo))}
    del others[marker.id]
    text = with_owned_elsewhere(planned.brief.text, list(others.values()))
    recorder = TurnRecorder(context.repo, context.ledger, marker)
    turn = record_intent(recorder, text, readied.cursor or readied.agent.mark(), readied.start)
    return Delivery(recorder, turn, planned.options.receipt_timeout)
