"""Stopping a turn, so that the next `say` works."""

from dispatcher.lifecycle.looking import current_turn, look
from dispatcher.model.errors import PaneNotReady
from dispatcher.model.states import Stage, State
from dispatcher.model.turn import Turn
from dispatcher.runtimes.terminal import LOCAL_COMMANDS, command_of
from dispatcher.store import audit
from dispatcher.system.polling import poll
from dispatcher.system.processes import Process
from dispatcher.turns.recorder import TurnRecorder
from dispatcher.turns.stop import stop

# How many times its record's lag we wait for the record to show that the agent has stopped.
_LAGS = 6
_CHECK_ENDS_S = 10
_STOPPED = "the turn was stopped; `say` starts the next"


def interrupt_held(recorder: TurnRecorder) -> Turn:
    """Stop the running turn of a dispatch whose lock we hold, and return the turn as it then stands."""
    turn = current_turn(recorder)
    if turn.state is State.CHECKING or turn.is_being_sent_back:
        _call_off_checks(recorder, turn)
    if turn.state is State.PARKED and turn.progress.resumes_at:
        _call_off_resuming(recorder, turn)
    if turn.state is State.GONE or not recorder.agent.is_running(recorder.cursor(turn)):
        return _once_at_rest(recorder)
    _stop(recorder, turn)
    turn = _once_at_rest(recorder)
    if turn.state is State.STALLED and turn.stage is Stage.SUBMIT:
        _note_stopped_before_receipt(recorder, turn)
    return look(recorder)


def _stop(recorder: TurnRecorder, turn: Turn) -> None:
    agent = recorder.agent
    cursor = recorder.cursor(turn)
    dialog = agent.activity(cursor).dialog
    if dialog and not dialog.can_be_declined:
        raise PaneNotReady(f"{agent} shows a {dialog}; a person answers it after {agent.attach}")
    audit.record(recorder.repo, "interrupt", turn.dispatch_id, turn=turn.number)

    def seal_the_turn() -> None:
        # Told that its subagents were stopped, the agent may answer, and that must not count as done.
        recorder.amend(turn.number, lambda stored: stored.progress.cut_short(_STOPPED))

    if not stop(agent, cursor, before_stopping_subagents=seal_the_turn):
        raise PaneNotReady(
            f"{agent} did not stop; see why with {agent.attach}, or end it with `close --force`"
        )


def _call_off_checks(recorder: TurnRecorder, turn: Turn) -> None:
    """Keep a failure from going back, and wait until the watcher has ended the check that it runs."""
    audit.record(recorder.repo, "interrupt", turn.dispatch_id, turn=turn.number)
    recorder.amend(turn.number, lambda stored: stored.progress.cut_short(_STOPPED))
    if turn.state is State.CHECKING and (watcher := turn.watcher_pid):
        poll(lambda: Process.of(watcher) is None, _CHECK_ENDS_S)


def _call_off_resuming(recorder: TurnRecorder, turn: Turn) -> None:
    """Keep an agent that waits at a usage limit from going on by itself."""
    agent = recorder.agent
    agent.check_listening()
    agent.composer(recorder.cursor(turn))  # Anywhere else, the keys would mean something else.
    audit.record(recorder.repo, "interrupt", turn.dispatch_id, turn=turn.number)
    agent.pane.write("".join(agent.keys().interrupt))
    if not poll(lambda: look(recorder).state is not State.PARKED, _LAGS * agent.record_lag_s):
        raise PaneNotReady(f"{agent} still means to go on after its usage limit; see {agent.attach}")


def _note_stopped_before_receipt(recorder: TurnRecorder, turn: Turn) -> None:
    """Record that the agent does not have the text, so that the next `say` or `resubmit` sends it again."""
    is_wanted_again = command_of(recorder.text(turn)) not in LOCAL_COMMANDS

    def change(stored: Turn) -> None:
        stored.progress.cut_short(_STOPPED)
        stored.progress.rejected = True
        stored.progress.dropped = is_wanted_again

    recorder.amend(turn.number, change)


def _once_at_rest(recorder: TurnRecorder) -> Turn:
    """Return the turn, once the record has caught up with an agent that has stopped."""

    def is_settled() -> bool:
        return not look(recorder).state.is_running and not recorder.outcome.underway

    poll(is_settled, _LAGS * recorder.agent.record_lag_s)
    return look(recorder)
