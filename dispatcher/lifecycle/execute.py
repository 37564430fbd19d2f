"""`execute`: carry out a plan. With `send_brief`, these are the eight steps of a `send`."""

import os
from dataclasses import replace

from dispatcher.brief.compile import Compiled
from dispatcher.brief.load import Source
from dispatcher.lifecycle import claims, launch, prepare, proof, restart, watchers
from dispatcher.lifecycle.admit import admit
from dispatcher.lifecycle.company import Company
from dispatcher.lifecycle.context import Context
from dispatcher.lifecycle.fence_config import confirm_fence
from dispatcher.lifecycle.plan import Options, Plan, plan
from dispatcher.lifecycle.prepare import Prepared
from dispatcher.model.checks import Delivers
from dispatcher.model.dispatch import Dispatch
from dispatcher.model.limits import Limits
from dispatcher.project import Project
from dispatcher.store import audit
from dispatcher.store.markers import Marker
from dispatcher.turns.agent_pane import AgentPane
from dispatcher.workspace import worktrees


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
            launched = None if planned.pane else _launch(context, planned, marker, company)
            # These are slow to import, so that is done while the agent starts.
            from dispatcher.lifecycle import first_turn, follow_up

            if launched:
                readied = first_turn.ready_launched_agent(context, planned, marker, *launched)
            else:
                readied = first_turn.ready_named_pane(context, planned, marker, company)
            if planned.upstream and marker.branch:
                worktrees.set_upstream(context.repo, marker.branch, planned.upstream)
            # 5. Record the intent, and paste.
            delivery = first_turn.begin(context, planned, marker, readied, company)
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
            sent = follow_up.conclude(context, delivery)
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


def _launch(context: Context, planned: Plan, marker: Marker, company: Company) -> tuple[AgentPane, Prepared]:
    assert planned.choice
    prepared = prepare.prepare_worktree(planned.project, marker)
    if proof.is_needed(planned):
        proof.prove(context, planned, marker, company.stop_if_called_off)
        prepared = replace(prepared, untouched_commit=None)
    agent = launch.start_agent(context.repo, marker, planned.choice, planned.options.socket)
    return agent, prepared
