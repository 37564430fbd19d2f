"""The steps that get an agent going again. They are taken on the machine that it runs on."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from dispatcher.backlog.steps import Action, Step
from dispatcher.lifecycle import feedback
from dispatcher.lifecycle.context import Context
from dispatcher.lifecycle.follow_up import finish_turn, send_by_ourselves
from dispatcher.lifecycle.interrupting import interrupt_held
from dispatcher.lifecycle.looking import current_turn, look
from dispatcher.lifecycle.resuming import resume_held
from dispatcher.model.states import State
from dispatcher.model.turn import Attempt, Remedy, Turn
from dispatcher.project import Project
from dispatcher.turns.composer import when_ready
from dispatcher.turns.recorder import TurnRecorder

_AFTER_AN_ERROR = "Your last turn ended in an error of the model's API. Carry on from where you were."
_AFTER_A_CUT = "Your last turn was cut short. Carry on from where you were, and finish."
_AFTER_SILENCE = (
    "Your last turn showed no sign of life for a long time, and was interrupted. "
    "Stop whatever hangs or runs in the background, carry on from where you were, and finish."
)
_SILENT = "it gave no sign of life; `say` starts the next turn"


@dataclass
class Remedies:
    context: Context
    project: Project
    socket: str | None = None
    words: str | None = None  # On a host: those of a send-back, which its home has made.

    def take(self, step: Step) -> Sequence[str]:
        """Take a step on a live dispatch, unless its turn has moved on."""
        if step.action is Action.RESUBMIT:
            self._note_unless_moved_on(step, Remedy.RESUBMIT)
            # The lock is taken for each attempt, since an agent may take a while to start after a dialog.
            return when_ready(lambda: self._take_once(step))
        return self._take_once(step)

    def _note_unless_moved_on(self, step: Step, remedy: Remedy) -> None:
        with self.context.hold(step.dispatch_id) as recorder:
            if turn := turn_of(recorder, step):
                _note(recorder, turn, remedy)

    def _take_once(self, step: Step) -> Sequence[str]:
        with self.context.hold(step.dispatch_id) as recorder:
            turn = turn_of(recorder, step)
            return self._apply(step, recorder, turn) if turn else ()

    def _apply(self, step: Step, recorder: TurnRecorder, turn: Turn) -> Sequence[str]:
        match step.action:
            case Action.RESUME:
                _note(recorder, turn, Remedy.RESUME)
                return resume_held(self.project, recorder, fresh=False, socket=self.socket).warnings
            case Action.RESUBMIT:
                finish_turn(self.context, recorder, turn, receipt_timeout=None)
            case Action.RETRY:
                turn = _note(recorder, turn, Remedy.RETRY)
                send_by_ourselves(recorder, turn, _AFTER_AN_ERROR, uses_a_retry=False)
            case Action.WAKE:
                _wake(recorder, turn)
            case Action.GO_ON:
                words = _AFTER_SILENCE if _was_woken(turn) else _AFTER_A_CUT
                send_by_ourselves(recorder, turn, words, uses_a_retry=False)
            case Action.SEND_BACK:
                words = self.words or feedback_on(turn, step.review)
                send_by_ourselves(recorder, turn, words, uses_a_retry=True)
        return ()


def turn_of(recorder: TurnRecorder, step: Step) -> Turn | None:
    """Return the turn that a step was decided on, or None if that has moved on."""
    turn = current_turn(recorder)
    return turn if (turn.token, turn.number, turn.state) == (step.token, step.turn, step.state) else None


def _note(recorder: TurnRecorder, turn: Turn, remedy: Remedy) -> Turn:
    def add(stored: Turn) -> None:
        stored.remedies = (*stored.remedies, Attempt(remedy, turn.number, time.time()))

    return recorder.amend(turn.number, add)


def _was_woken(turn: Turn) -> bool:
    return any(attempt.remedy is Remedy.WAKE and attempt.turn == turn.number for attempt in turn.remedies)


def _wake(recorder: TurnRecorder, turn: Turn) -> None:
    if not _was_woken(turn):
        _note(recorder, turn, Remedy.WAKE)
    if interrupt_held(recorder).state is State.PARKED:  # It is at rest, so there was nothing to stop.
        recorder.amend(turn.number, lambda stored: stored.progress.cut_short(_SILENT))
        look(recorder)


def feedback_on(turn: Turn, review: str | None) -> str:
    if review is not None:
        return feedback.of_review(review)
    verification = turn.progress.verification
    assert verification
    if verification.was_turned_away:
        return feedback.of_landing(verification.advice, verification.failed_at_land)
    return feedback.of_faults(verification.shortfalls)
