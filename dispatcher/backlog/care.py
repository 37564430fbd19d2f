"""What a dispatch needs next, so as to finish with nobody there. It is pure."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from dispatcher.model.api_errors import ApiError
from dispatcher.model.dialogs import Dialog
from dispatcher.model.states import State
from dispatcher.model.turn import Remedy, Turn

MOST_TRIES = 3
# The seconds before each try, from the turn's last change or from the try before.
_SOON = (0, 2, 10)
_AFTER_AN_ERROR = {ApiError.PASSING: (2, 30, 300), ApiError.USAGE_LIMIT: (900, 3600, 4 * 3600)}


class Need(Enum):
    TIME = auto()  # Its agent is at work, or waits for an answer that only a person may give.
    CHECKS = auto()
    NOTHING = auto()  # It is done.
    RESUME = auto()
    RESUBMIT = auto()
    RETRY = auto()
    WAKE = auto()
    GO_ON = auto()  # We have cut its turn short.
    SEND_BACK = auto()
    A_PERSON = auto()


@dataclass
class Sighting:
    """A turn that has just been looked at, and what bears on it."""

    turn: Turn
    now: float
    retries: int
    stall_after: float
    quiet_s: float = 0
    dialog: Dialog | None = None
    is_being_typed: bool = False
    owes_commits: bool = False
    spent_budget: str = ""  # What to say, if the dispatch is over its `token_budget`.
    has_changed_anything: Callable[[], bool] = lambda: True


@dataclass(frozen=True)
class Diagnosis:
    need: Need
    detail: str = ""
    is_at_usage_limit: bool = False


def diagnose(seen: Sighting) -> Diagnosis:
    turn = seen.turn
    if seen.dialog:
        return Diagnosis(Need.TIME, turn.detail, is_at_usage_limit=seen.dialog.is_usage_limit)
    if turn.state is State.STALLED:
        if seen.is_being_typed:
            return Diagnosis(Need.TIME)
        return _try(seen, Remedy.RESUBMIT, Need.RESUBMIT, _SOON)
    if turn.state is State.CHECKING:
        return Diagnosis(Need.CHECKS)
    if not turn.state.is_over:
        return _while_at_work(seen)
    if turn.is_being_sent_back:
        return Diagnosis(Need.TIME, turn.detail)
    return _with_an_agent(seen, _after_the_turn(seen))


def after_a_bad_review(seen: Sighting, has_answered: bool) -> Diagnosis:
    """Return what a turn that is done needs, given that the review of its very commit asks for changes."""
    return _with_an_agent(seen, _send_back(seen, "its reviewer asks for changes", has_answered))


def _while_at_work(seen: Sighting) -> Diagnosis:
    turn = seen.turn
    if turn.state is State.PARKED and turn.progress.resumes_at:
        return Diagnosis(Need.TIME, turn.detail, is_at_usage_limit=True)
    silent_s = min(seen.quiet_s, seen.now - turn.changed_at)
    if turn.state is not State.BLOCKED and silent_s > seen.stall_after:
        return Diagnosis(Need.WAKE, f"it has given no sign of life for {seen.stall_after:g} s")
    return Diagnosis(Need.TIME, turn.detail)


def _after_the_turn(seen: Sighting) -> Diagnosis:
    """Go by the turn's verdict, which stands even if the agent has gone since."""
    progress = seen.turn.progress
    verdict = progress.verdict
    if seen.turn.state is State.GONE and not verdict:
        return Diagnosis(Need.GO_ON, seen.turn.detail)
    if not verdict:
        return Diagnosis(Need.A_PERSON, seen.turn.detail)
    if verdict.state is State.DONE:
        return Diagnosis(Need.NOTHING)
    if verdict.state is State.INCOMPLETE:
        return _when_incomplete(seen, verdict.detail)
    if verdict.state is State.INTERRUPTED:
        return _when_interrupted(seen.turn, verdict.detail)
    if progress.end and (error := progress.end.api_error) and not progress.over_limit:
        found = _try(seen, Remedy.RETRY, Need.RETRY, _AFTER_AN_ERROR[error])
        is_limited = error is ApiError.USAGE_LIMIT and found.need is not Need.A_PERSON
        return Diagnosis(found.need, found.detail, is_limited)
    return Diagnosis(Need.A_PERSON, verdict.detail)


def _when_incomplete(seen: Sighting, detail: str) -> Diagnosis:
    verification = seen.turn.progress.verification
    if verification and verification.send_back:
        return Diagnosis(Need.GO_ON, detail)  # Its agent has gone. Once that is back, the watcher sends it.
    found = _send_back(seen, detail, _has_said_all(seen))
    is_ours_to_send = verification and (verification.faults or verification.was_turned_away)
    if found.need is Need.SEND_BACK and not is_ours_to_send:
        return Diagnosis(Need.A_PERSON, detail)  # A failed check that the watcher had reason to keep.
    return found


def _send_back(seen: Sighting, detail: str, has_changed_nothing: bool) -> Diagnosis:
    turn = seen.turn
    if not turn.gated and not _is_done_by_itself(turn):
        return Diagnosis(Need.A_PERSON, f"a person typed its last turn, so it was not sent back: {detail}")
    if has_changed_nothing:
        return Diagnosis(Need.A_PERSON, f"it changed nothing: {detail}")
    if turn.retries_used >= seen.retries:
        return Diagnosis(Need.A_PERSON, f"it is out of retries: {detail}")
    return Diagnosis(Need.SEND_BACK, detail)


def _is_done_by_itself(turn: Turn) -> bool:
    """Whether all that is wrong was found later, by a reviewer or by `land`."""
    verification = turn.progress.verification
    return verification is not None and (verification.was_turned_away or not verification.shortfalls)


def _has_said_all(seen: Sighting) -> bool:
    """Whether the agent changed nothing, although it was asked to: by its brief, or by us."""
    turn = seen.turn
    was_asked = seen.owes_commits and turn.number == 1
    was_sent_back = turn.retries_used > 0 and not _follows_a_remedy(turn)
    return (was_asked or was_sent_back) and not seen.has_changed_anything()


def _follows_a_remedy(turn: Turn) -> bool:
    """Whether the turn only carries on the one before it, which may have done the work."""
    return any(attempt.turn == turn.number - 1 for attempt in turn.remedies)


def _when_interrupted(turn: Turn, detail: str) -> Diagnosis:
    tried_now = {attempt.remedy for attempt in turn.remedies if attempt.turn == turn.number}
    if Remedy.WAKE in tried_now and len(_attempts(turn, Remedy.WAKE)) > 1:
        return Diagnosis(Need.A_PERSON, f"it gave no sign of life for a second time: {detail}")
    if tried_now & {Remedy.WAKE, Remedy.RESUME}:
        return Diagnosis(Need.GO_ON, "its turn was cut short")
    return Diagnosis(Need.A_PERSON, f"it was interrupted: {detail}")


def _with_an_agent(seen: Sighting, found: Diagnosis) -> Diagnosis:
    """Resume an agent that has gone, if there is something to tell it. One past a limit is told nothing."""
    if found.need not in (Need.GO_ON, Need.RETRY, Need.SEND_BACK):
        return found
    if seen.spent_budget:
        return Diagnosis(Need.A_PERSON, f"{found.detail}; {seen.spent_budget}")
    if seen.turn.state is State.GONE:
        return _try(seen, Remedy.RESUME, Need.RESUME, _SOON)
    return found


def _try(seen: Sighting, remedy: Remedy, need: Need, pauses: tuple[int, ...]) -> Diagnosis:
    turn = seen.turn
    earlier = _attempts(turn, remedy)
    if len(earlier) >= MOST_TRIES:
        return Diagnosis(Need.A_PERSON, f"a {remedy} was tried {MOST_TRIES} times: {turn.detail}")
    pause = pauses[len(earlier)]
    if seen.now < max([turn.changed_at, *earlier]) + pause:
        return Diagnosis(Need.TIME, f"a {remedy} follows after {pause} s: {turn.detail}")
    return Diagnosis(need, turn.detail)


def _attempts(turn: Turn, remedy: Remedy) -> list[float]:
    """Return when a remedy was tried, since a caller's own turn."""
    return [attempt.at for attempt in turn.remedies if attempt.remedy is remedy]
