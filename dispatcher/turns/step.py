"""`step`: a turn and an observation in, the turn's new state and its events out. It is pure."""

import copy
from dataclasses import dataclass, field

from dispatcher.model.dialogs import Dialog, DialogKind
from dispatcher.model.events import Event, EventKind
from dispatcher.model.states import Stage, State
from dispatcher.model.turn import Turn, Verdict, Verification
from dispatcher.runtimes.values import Activity, Doing
from dispatcher.turns.observation import Observation

# Between background work ending and the agent waking to it, the agent looks idle.
_WAKING_S = 1.0
_WAKE_UP_LATE_S = 90
# An agent goes on some minutes after its usage limit lifts, so that not all do so at once.
_RESUMES_LATE_S = 900
# After this many times its record's lag, a silent agent is not merely slow.
_SILENT_LAGS = 4
_STALLED_AT = {
    Stage.INTENT: "not pasted yet",
    Stage.PASTE: "pasted, not submitted",
    Stage.SUBMIT: "no receipt yet",
}


@dataclass
class Outcome:
    turn: Turn
    events: list[Event] = field(default_factory=list)
    dialog: Dialog | None = None
    dialog_since: float = 0
    underway: bool = False  # The turn is stalled, but a receipt may be on its way.
    unreadable: bool = False  # It is failed for want of a record, and its agent may still be at work.


def step(turn: Turn, seen: Observation, announce_stall: bool = False) -> Outcome:
    """Decide a turn's state. Every turn begins stalled, so that is a change only with `announce_stall`."""
    turn = copy.copy(turn)
    turn.progress = copy.deepcopy(seen.progress)
    turn.cursor = seen.cursor
    outcome = Outcome(turn)
    _set_state(seen, outcome, announce_stall)
    turn.progress.clock.set_running(turn.is_on_the_clock, seen.now)
    return outcome


def _set_state(seen: Observation, outcome: Outcome, announce_stall: bool) -> None:
    turn = outcome.turn
    verdict = _decide(seen, outcome)
    if verdict.state is State.INTERRUPTED and turn.progress.over_limit:
        verdict = Verdict(State.FAILED, f"the turn was stopped, since {turn.progress.over_limit}")
    if verdict.state in (State.DONE, State.PARKED) and not turn.progress.verdict:
        verified = _verified(verdict, seen, outcome)
        if not verified:
            # Nothing is called done on the agent's word.
            turn.state = State.WORKING
            turn.detail = ""
            return
        verdict = verified
    turn.state = verdict.state
    turn.detail = verdict.detail
    # An agent that is gone may be resumed, and a record that is unreadable may be read after an upgrade.
    if turn.state.is_over and turn.state is not State.GONE and not seen.unreadable:
        turn.progress.verdict = verdict
    _announce_if_changed(seen, outcome, announce_stall)


def _decide(seen: Observation, outcome: Outcome) -> Verdict:
    """Return the state by the agent's own evidence."""
    turn = outcome.turn
    conclusion = turn.progress.conclusion
    if turn.progress.successor:
        return conclusion or Verdict(State.INTERRUPTED, "someone typed the next turn")
    if not seen.is_alive:
        return _gone(turn, seen)
    if seen.unreadable:
        outcome.unreadable = True
        return Verdict(State.FAILED, seen.unreadable)
    if conclusion and turn.progress.is_settled:
        return conclusion
    if not turn.progress.received:
        return _stalled(seen, outcome)
    if dialog := seen.activity.dialog:
        outcome.dialog = dialog
        outcome.dialog_since = seen.activity.since
        return _blocked(turn, seen, dialog)
    if seen.activity.doing.in_turn:
        return Verdict(State.WORKING)
    return _at_rest(turn, seen) or _undecided(turn)


def _gone(turn: Turn, seen: Observation) -> Verdict:
    detail = f"{seen.agent.name} is gone"
    if conclusion := turn.progress.conclusion:
        detail += f" after turn {turn.number} ended ({conclusion.state})"
    return Verdict(State.GONE, f"{detail}; `dispatch-ticket resume {turn.dispatch_id}` reopens it")


def _stalled(seen: Observation, outcome: Outcome) -> Verdict:
    turn = outcome.turn
    outcome.underway = _is_underway(turn, seen)
    outcome.dialog = seen.activity.dialog or seen.dialog_on_screen
    resubmit = f"`dispatch-ticket resubmit {turn.dispatch_id}`"
    if outcome.dialog:
        detail = f"{outcome.dialog}; a person answers it after {seen.agent.attach}, then runs {resubmit}"
    elif not outcome.underway and left_no_record(turn, seen.activity):
        detail = (
            f"{seen.agent.name} ran something, but its record holds no receipt. {seen.agent.drift_advice}"
        )
    else:
        detail = f"{_STALLED_AT[turn.stage]}; run {resubmit}"
    return Verdict(State.STALLED, detail)


def _is_underway(turn: Turn, seen: Observation) -> bool:
    if turn.stage is Stage.INTENT:
        return False
    if seen.activity.doing is Doing.BUSY:
        return True
    last_sign = max(turn.typed_at, seen.activity.since)
    return turn.stage is Stage.SUBMIT and seen.now - last_sign < seen.agent.record_lag_s


def left_no_record(turn: Turn, activity: Activity) -> bool:
    """Whether the agent took the text, or has been at work since, with not a word in the record."""
    if turn.stage is not Stage.SUBMIT:
        return False
    has_worked = activity.since > turn.typed_at > turn.progress.heard_at
    return turn.progress.taken or has_worked


def _blocked(turn: Turn, seen: Observation, dialog: Dialog) -> Verdict:
    if dialog.kind is DialogKind.QUESTION:
        next_step = f"reply with `dispatch-ticket answer {turn.dispatch_id} CHOICE`"
    else:
        next_step = f"a person answers it after {seen.agent.attach}"
    return Verdict(State.BLOCKED, f"{dialog}; {next_step}")


def _at_rest(turn: Turn, seen: Observation) -> Verdict | None:
    """Return the state of a turn whose agent is not at work, or None if it is too early to tell."""
    if turn.progress.resumes_at:
        return _at_usage_limit(turn, seen)
    end = turn.progress.end
    if not end:
        return _at_rest_with_no_end(seen)
    if seen.activity.doing is Doing.BACKGROUND:
        return Verdict(State.PARKED, "the turn ended with background work still running")
    if seen.now < end.wake_at + _WAKE_UP_LATE_S:
        return Verdict(State.PARKED, "the turn ended with a wake-up pending")
    may_wake = end.background or turn.state is State.PARKED
    idle_s = seen.now - (seen.activity.since or turn.progress.heard_at)
    if may_wake and idle_s < _WAKING_S:
        return None
    return Verdict(State.DONE, end.detail)


def _at_usage_limit(turn: Turn, seen: Observation) -> Verdict:
    if seen.now < turn.progress.resumes_at + _RESUMES_LATE_S:
        return Verdict(State.PARKED, "at a usage limit; the turn goes on by itself when that lifts")
    go_on = f"`dispatch-ticket say {turn.dispatch_id} 'Carry on.'` continues it"
    return Verdict(State.FAILED, f"the usage limit has lifted, but {seen.agent.name} did not go on; {go_on}")


def _at_rest_with_no_end(seen: Observation) -> Verdict | None:
    is_silent = seen.quiet_s > seen.agent.record_lag_s * _SILENT_LAGS
    if seen.rests_unanswered and (seen.text_is_back or is_silent):
        detail = "stopped before the model answered; `resubmit` or `say` sends the text again"
        return Verdict(State.INTERRUPTED, detail)
    if is_silent:
        cause = f"{seen.agent.name} came to rest, but its record does not say how the turn ended"
        return Verdict(State.FAILED, f"{cause}. {seen.agent.drift_advice}")
    return None


def _undecided(turn: Turn) -> Verdict:
    """A parked turn stays parked until the agent is seen at work, or at rest for good."""
    verification = turn.progress.verification
    if turn.state is State.PARKED and verification:
        return verification.claimed
    return Verdict(State.WORKING)


def _verified(claimed: Verdict, seen: Observation, outcome: Outcome) -> Verdict | None:
    """Return what the check of the agent's work makes of its word. If that is not made yet, ask for it."""
    turn = outcome.turn
    progress = turn.progress
    verification = progress.verification
    if not verification or (verification.claimed, verification.heard_at) != (claimed, progress.heard_at):
        progress.verification = Verification(claimed, progress.heard_at)
        outcome.events.append(Event(EventKind.CAME_TO_REST, turn.token, turn.number, seen.now, claimed.state))
        return None
    if verification.faults is None:
        return None
    if claimed.state is State.PARKED:
        return Verdict(State.PARKED, "; ".join([claimed.detail, *verification.faults]))
    if verification.awaits_checks:
        return _until_checked(verification, seen, outcome)
    return verification.verdict


def _until_checked(verification: Verification, seen: Observation, outcome: Outcome) -> Verdict:
    """Return the state of a turn whose checks have no results yet, and ask for those."""
    turn = outcome.turn
    if turn.progress.successor:
        return Verdict(State.INTERRUPTED, "someone typed the next turn before its checks had run")
    if turn.state is not State.CHECKING:
        outcome.events.append(Event(EventKind.CHECKS_DUE, turn.token, turn.number, seen.now, State.CHECKING))
    return Verdict(State.CHECKING)


def _announce_if_changed(seen: Observation, outcome: Outcome, announce_stall: bool) -> None:
    turn = outcome.turn
    news = str(turn.state)
    if outcome.dialog:
        # A second question is a change, even when the work between the two went unseen.
        words = "".join(outcome.dialog.text.split())
        news += f" {outcome.dialog_since} {words[-200:]}"
    if turn.is_being_sent_back:
        news += " for now"
    is_still_being_sent = turn.state is State.STALLED and not turn.announced and not announce_stall
    if news == turn.announced or is_still_being_sent:
        return
    turn.announced = news
    turn.changed_at = seen.now
    event = Event(
        EventKind.CHANGED, turn.token, turn.number, seen.now, turn.state, turn.detail, outcome.dialog
    )
    event.retrying = turn.is_being_sent_back
    outcome.events.append(event)
