"""`run --dry-run`: the order in which the tickets would start, and why each waits."""

from dataclasses import replace

from dispatcher.backlog.backlog import Backlog
from dispatcher.backlog.rounds import play_through
from dispatcher.backlog.schedule import Decision, Stage
from dispatcher.model.backlog import Outcome, TicketResult


def rehearse(backlog: Backlog) -> list[TicketResult]:
    """Return the tickets that have begun, then the queued ones in their order, then any that cannot start."""
    stops_short = backlog.options.pr or not backlog.options.land
    ends_at = {
        ticket.id: Stage.AT_REST if stops_short and ticket.owes_commits else Stage.THROUGH
        for ticket in backlog.with_outcome(Outcome.QUEUED, Outcome.RUNNING)
    }
    reasons = {}
    before = Decision()
    for decision in play_through(backlog.board(), ends_at):
        for name in decision.go:
            wait = before.waits.get(name)
            reasons[name] = backlog.explain(wait) if wait else "it starts at once"
        before = decision
    results = {result.id: replace(result, exit_code=0) for result in backlog.results(before)}
    queued = {name for name, result in results.items() if result.outcome is Outcome.QUEUED}
    begun = [result for name, result in results.items() if name not in queued]
    starting = [replace(results[name], detail=why) for name, why in reasons.items() if name in queued]
    return [*begun, *starting, *(results[name] for name in before.waits)]
