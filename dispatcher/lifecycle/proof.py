"""Proving a ticket's check before it is dispatched: what must pass at the end must fail at the start."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from dispatcher import gate
from dispatcher.lifecycle import environment
from dispatcher.lifecycle.admit import admit
from dispatcher.lifecycle.context import Context
from dispatcher.lifecycle.plan import Plan
from dispatcher.model.errors import BadInput, Finding
from dispatcher.store.markers import Marker

# Their work is to make something true that was not.
_PROVEN_GENRES = ("feature", "bugfix")


def is_needed(planned: Plan) -> bool:
    return bool(planned.brief.must_pass) and planned.brief.genre in _PROVEN_GENRES


def prove(context: Context, planned: Plan, marker: Marker, meanwhile: Callable[[], None]) -> None:
    """Raise unless each entry of `must_pass` fails in the worktree, or a person overrides that.

    `meanwhile` is called often, and may raise to end the checks.
    """
    # Most briefs have nothing to prove, and their `send` starts quicker without these.
    from dispatcher.checks import jobs
    from dispatcher.checks.runner import Runner
    from dispatcher.workspace import inventory

    config = planned.project.config
    env = environment.for_dispatch(context.repo, marker)
    runner = Runner(context.repo, context.ledger, config, marker.worktree_path, marker.token, env)
    runner.meanwhile = meanwhile
    results = runner.run(jobs.demanded(config, marker.must_pass))
    if marker.created.worktree:
        inventory.record(context.repo, marker.token, marker.worktree_path)  # With what the checks made.
    findings: list[Finding] = []
    for result in results:
        if result.is_set_up_fault or result.has_edited:
            # Its log goes with the rollback.
            said = Path(result.log).read_text(errors="replace")[-1000:].strip()
            raise BadInput(f"the check `{result.name}` {result.problem}. Nothing was sent", output=said)
        if result.passed:
            message = f"`{result.name}` passes before any work, so it proves nothing; name a check that fails"
            findings.append(planned.brief.finding(gate.ALREADY_PASSES, message, "must_pass"))
    if admit(replace(planned, findings=findings)):
        marker.overridden = True
