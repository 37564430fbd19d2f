"""Carrying out one step of one ticket. Each runs in a thread, with a context of its own."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from dispatcher.backlog.options import Options
from dispatcher.backlog.standing import foreign_branch
from dispatcher.backlog.steps import Action, Step
from dispatcher.backlog.tickets import Ticket
from dispatcher.backlog.vetting import REVIEWER
from dispatcher.brief.amend import amended
from dispatcher.brief.load import Source, source_of_values
from dispatcher.lifecycle import claims, feedback, review_brief
from dispatcher.lifecycle import plan as planning
from dispatcher.lifecycle.closing import close_held
from dispatcher.lifecycle.context import Context
from dispatcher.lifecycle.execute import Company, execute
from dispatcher.lifecycle.follow_up import finish_turn, send_by_ourselves
from dispatcher.lifecycle.interrupting import interrupt_held
from dispatcher.lifecycle.looking import current_turn, look
from dispatcher.lifecycle.resuming import resume_held
from dispatcher.model.errors import Refused, TurnFailed
from dispatcher.model.states import State
from dispatcher.model.turn import Attempt, Remedy, Turn
from dispatcher.project import Project
from dispatcher.store import markers
from dispatcher.turns.composer import when_ready
from dispatcher.turns.recorder import TurnRecorder
from dispatcher.workspace.branches import list_branches

_AFTER_AN_ERROR = "Your last turn ended in an error of the model's API. Carry on from where you were."
_AFTER_A_CUT = "Your last turn was cut short. Carry on from where you were, and finish."
_AFTER_SILENCE = (
    "Your last turn showed no sign of life for a long time, and was interrupted. "
    "Stop whatever hangs or runs in the background, carry on from where you were, and finish."
)
_SILENT = "it gave no sign of life; `say` starts the next turn"


@dataclass
class Actions:
    """Each public method returns warnings, and raises a `DispatchError` if its step fails."""

    context: Context
    project: Project
    options: Options
    is_called_off: Callable[[], bool]

    def start(self, ticket: Ticket, step: Step, inputs: Sequence[str]) -> Sequence[str]:
        claims.undo_every_stale(self.context)
        closed = ticket.closed_dispatches(self.context.ledger)
        if markers.find(self.context.repo, ticket.id) or step.token != (closed[0].token if closed else None):
            return ()  # Another `run` has been quicker.
        if problem := foreign_branch(self.context, ticket, list_branches(self.context.repo.main)):
            raise Refused(problem)
        return self._send(amended(ticket.brief, ticket.target.name if ticket.target else None, inputs))

    def review(self, step: Step) -> Sequence[str]:
        claims.undo_every_stale(self.context)
        repo, ledger = self.context.repo, self.context.ledger
        assert step.token
        live = markers.live(repo)
        marker = next((one for one in live if one.token == step.token), None) or ledger.closed.by_token(
            step.token
        )
        turn = ledger.turns.latest(step.token)
        if not marker or not turn or any(one.review_of == step.token for one in live):
            return ()
        values = review_brief.fields_for(self.context, self.project, marker, turn)
        del values["output_path"]  # Its reply is its report, so that a backlog leaves no files behind.
        return self._send(
            source_of_values(f"the review of {marker.id}", {"role": REVIEWER, **values}), step.token
        )

    def _send(self, source: Source, review_of: str | None = None) -> Sequence[str]:
        options = planning.Options(
            runtime=self.options.runtime, socket=self.options.socket, review_of=review_of
        )
        planned = planning.plan(self.context, self.project, source, options)
        sent = execute(self.context, planned, Company(is_called_off=self.is_called_off))
        if not sent.has_pane:
            raise TurnFailed(sent.detail)
        return sent.warnings

    def tend(self, step: Step) -> Sequence[str]:
        """Take a step on a live dispatch, unless its turn has moved on."""
        if step.action is Action.RESUBMIT:
            self._note_unless_moved_on(step, Remedy.RESUBMIT)
            # The lock is taken for each attempt, since an agent may take a while to start after a dialog.
            return when_ready(lambda: self._tend_once(step))
        return self._tend_once(step)

    def _note_unless_moved_on(self, step: Step, remedy: Remedy) -> None:
        with self.context.hold(step.dispatch_id) as recorder:
            if turn := _turn_of(recorder, step):
                _note(recorder, turn, remedy)

    def _tend_once(self, step: Step) -> Sequence[str]:
        with self.context.hold(step.dispatch_id) as recorder:
            turn = _turn_of(recorder, step)
            return self._take(step, recorder, turn) if turn else ()

    def _take(self, step: Step, recorder: TurnRecorder, turn: Turn) -> Sequence[str]:
        match step.action:
            case Action.RESUME:
                _note(recorder, turn, Remedy.RESUME)
                return resume_held(self.project, recorder, fresh=False, socket=self.options.socket).warnings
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
                send_by_ourselves(recorder, turn, _feedback(turn, step.review), uses_a_retry=True)
            case Action.CLOSE:
                # A reviewer owns no work, and whatever it has left is saved.
                is_our_reviewer = recorder.marker.review_of is not None
                (closing,) = close_held(self.context, [recorder], keep=False, force=is_our_reviewer)
                return [f"{closing.id}: {line}" for line in closing.rescue.lines()]
        return ()


def _turn_of(recorder: TurnRecorder, step: Step) -> Turn | None:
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


def _feedback(turn: Turn, review: str | None) -> str:
    if review is not None:
        return feedback.of_review(review)
    verification = turn.progress.verification
    assert verification
    if verification.was_turned_away:
        return feedback.of_landing(verification.advice, verification.failed_at_land)
    return feedback.of_faults(verification.shortfalls)
