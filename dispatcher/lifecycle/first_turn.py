"""The middle of a `send`: making the agent ready for the brief, and recording its first turn."""

from dataclasses import dataclass, field

from dispatcher.brief.text import with_owned_elsewhere
from dispatcher.checks.worklog import Start, WorkLog
from dispatcher.lifecycle import fresh, launch, prepare, proof
from dispatcher.lifecycle.company import Company
from dispatcher.lifecycle.context import Context
from dispatcher.lifecycle.fence_config import note_agent
from dispatcher.lifecycle.new_turns import record_intent
from dispatcher.lifecycle.plan import Plan
from dispatcher.lifecycle.prepare import Prepared
from dispatcher.runtimes.protocol import Cursor
from dispatcher.store import audit, marker_files, markers
from dispatcher.store.markers import Marker
from dispatcher.turns import composer
from dispatcher.turns.agent_pane import AgentPane
from dispatcher.turns.deliver import Delivery
from dispatcher.turns.recorder import TurnRecorder
from dispatcher.turns.submit import clear_conversation


@dataclass
class Readied:
    agent: AgentPane
    cursor: Cursor | None  # None if the agent needs a person before it can take the text.
    start: Start | None = None  # The first snapshot, if it could be taken while the agent started.
    warnings: list[str] = field(default_factory=list)


def ready_named_pane(context: Context, planned: Plan, marker: Marker, company: Company) -> Readied:
    pane, options = planned.pane, planned.options
    assert pane

    def attempt() -> Readied:
        agent = pane.agent_for(planned.worktree, planned.runtime)
        # A `--fresh` that was killed may have left its `/clear` there.
        leftover = "/clear" if options.fresh else None
        return Readied(agent, composer.prepare_composer(agent, planned.brief.text, leftover))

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


def ready_launched_agent(
    context: Context, planned: Plan, marker: Marker, agent: AgentPane, prepared: Prepared
) -> Readied:
    readied = Readied(agent, cursor=None, warnings=list(prepared.warnings))
    if not agent.runtime.quirks.edits_as_it_starts:
        readied.start = WorkLog(context.repo, context.ledger, marker).first_start(prepared.untouched_commit)
    readied.cursor = launch.await_composer(
        agent, lambda: composer.prepare_composer(agent, planned.brief.text), planned.options.when_ready
    )
    return readied


def begin(context: Context, planned: Plan, marker: Marker, readied: Readied, company: Company) -> Delivery:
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
