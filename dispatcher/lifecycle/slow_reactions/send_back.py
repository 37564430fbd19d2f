"""When a check has failed: give its output to the agent, as a follow-up with a receipt of its own."""

from dispatcher.lifecycle.looking import look
from dispatcher.model.checks import failures
from dispatcher.model.errors import DispatchError
from dispatcher.model.events import Event
from dispatcher.model.turn import Turn
from dispatcher.store.locks import Lock, locked
from dispatcher.turns.recorder import TurnRecorder


def react(recorder: TurnRecorder, event: Event) -> None:
    latest = recorder.latest()
    if not latest or not latest.is_being_sent_back:
        return
    with locked(recorder.repo, Lock.COMMAND.of(latest.dispatch_id)):
        turn = look(recorder)
        if not turn.is_being_sent_back:
            return  # Someone has gone on with it while we waited for the lock.
        try:
            _send(recorder, turn)
        except DispatchError as error:
            _give_up(recorder, turn, error.summary)
        except Exception as error:
            _give_up(recorder, turn, type(error).__name__)
            raise


def _send(recorder: TurnRecorder, turn: Turn) -> None:
    # Most watchers type nothing, and are lighter without these.
    from dispatcher.lifecycle import feedback
    from dispatcher.lifecycle.follow_up import send_by_ourselves

    failed = failures(turn.progress.checks)
    names = [result.name for result in failed]
    send_by_ourselves(recorder, turn, feedback.of_checks(failed), uses_a_retry=True, checks=names)


def _give_up(recorder: TurnRecorder, turn: Turn, reason: str) -> None:
    """Make the turn's verdict final."""

    def change(stored: Turn) -> None:
        if verification := stored.progress.verification:
            verification.send_back = False
            verification.obstacle = f"that was not sent back, since {reason}"
            stored.progress.verdict = None

    recorder.amend(turn.number, change)
