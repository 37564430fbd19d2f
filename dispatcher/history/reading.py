"""The log of dispatches and their turns. It needs only the ledger and the live markers: no git, no pane."""

import time
from collections.abc import Sequence

from dispatcher.model import history
from dispatcher.model.errors import BadInput
from dispatcher.model.history import Log, LoggedDispatch, LoggedTurn, Totals
from dispatcher.model.states import State
from dispatcher.model.turn import Turn
from dispatcher.model.usage import Usage
from dispatcher.runtimes import registry
from dispatcher.store.history import Summary
from dispatcher.store.ledger import Ledger
from dispatcher.store.markers import Marker
from dispatcher.turns.agent_pane import decode_cursor


def read_log(ledger: Ledger, live: Sequence[Marker], dispatch_id: str | None, since: float) -> Log:
    """Return all dispatches, or those that had this id, with their turns."""
    live_by_token = {marker.token: marker for marker in live}
    dispatches = []
    for summary in ledger.history.summaries(dispatch_id, since):
        logged = _logged(summary, live_by_token.get(summary.token))
        if dispatch_id is not None:
            logged.turns = _logged_turns(ledger, summary.token, logged.runtime)
        dispatches.append(logged)
    if dispatch_id is not None and not dispatches:
        all_called(ledger, dispatch_id)  # Raises, unless they are only too old.
    return Log(dispatches, _totals(dispatches))


def all_called(ledger: Ledger, dispatch_id: str) -> list[Summary]:
    """Return the dispatches that had this id, oldest first. Raises if there is none."""
    if found := list(ledger.history.summaries(dispatch_id)):
        return found
    raise BadInput(
        f"no dispatch called {dispatch_id!r} has had a turn, or its history was pruned; "
        "`dispatch-ticket log` lists those that there are"
    )


def _logged(summary: Summary, live: Marker | None) -> LoggedDispatch:
    facts = live or summary
    return LoggedDispatch(
        id=summary.id,
        outcome=_outcome(summary, is_live=live is not None),
        live=live is not None,
        ticket=facts.ticket,
        role=facts.role,
        runtime=facts.runtime,
        branch=facts.branch,
        started_at=_time_text(summary.started_at),
        closed_at=_time_text(summary.closed_at) if summary.closed_at and not live else None,
        seconds=round(summary.seconds, 1),
        turn=summary.last_turn,
        commits=summary.commits,
        landed=summary.landed,
        usage=summary.usage,
    )


def _outcome(summary: Summary, is_live: bool) -> str:
    if summary.landed:
        return history.LANDED
    if is_live:
        return summary.state
    if summary.was_rolled_back:
        return history.ROLLED_BACK
    state = summary.state
    if state is State.GONE and summary.verdict:
        state = summary.verdict
    return state if state.is_over else history.CLOSED


def _logged_turns(ledger: Ledger, token: str, runtime: str | None) -> list[LoggedTurn]:
    logged = []
    typed_by_hand_at = 0.0  # The turn before is the one that saw it begin.
    for turn in ledger.turns.all(token):
        progress = turn.progress
        started_at = turn.typed_at or typed_by_hand_at
        is_timed = turn.typed_at and progress.heard_at
        logged.append(
            LoggedTurn(
                turn=turn.number,
                gated=turn.gated,
                started_at=_time_text(started_at) if started_at else None,
                seconds=round(max(progress.heard_at - turn.typed_at, 0), 1) if is_timed else None,
                text=ledger.turns.text(turn),
                reply=progress.reply,
                state=turn.state,
                detail=turn.detail,
                verdict=progress.verification.review if progress.verification else None,
                checks=progress.checks,
                usage=progress.usage,
                transcript=_transcript(turn, runtime),
            )
        )
        typed_by_hand_at = progress.successor.typed_at if progress.successor else 0
    return logged


def _transcript(turn: Turn, runtime_name: str | None) -> str | None:
    if not runtime_name or not turn.cursor:
        return None
    runtime = registry.named(runtime_name)
    return runtime.record.transcript(decode_cursor(runtime, turn.cursor))


def _totals(dispatches: Sequence[LoggedDispatch]) -> Totals:
    usages = [dispatch.usage for dispatch in dispatches if dispatch.usage]
    return Totals(
        dispatches=len(dispatches),
        seconds=round(sum(dispatch.seconds for dispatch in dispatches), 1),
        commits=sum(dispatch.commits or 0 for dispatch in dispatches),
        usage=sum(usages, Usage()) if usages else None,
    )


def _time_text(moment: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(moment))
