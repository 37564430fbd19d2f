"""When a turn is over: take the snapshot of its end, so that later changes are not held against the agent."""

from dispatcher.lifecycle.new_turns import worklog_of
from dispatcher.model.events import Event
from dispatcher.model.states import State
from dispatcher.turns.recorder import TurnRecorder


def react(recorder: TurnRecorder, event: Event) -> None:
    turn = recorder.latest()
    if not turn or turn.number != event.turn:
        return
    # With neither, the record could not be read, and the agent may still be at work.
    if turn.progress.verdict or turn.state is State.GONE:
        worklog_of(recorder).note_end(turn)
