"""When a turn changes: show its state in the pane's tmux options."""

from dispatcher.model.events import Event
from dispatcher.model.states import State
from dispatcher.turns.recorder import TurnRecorder

ID_OPTION = "@dispatch_id"
STATE_OPTION = "@dispatch_state"


def react(recorder: TurnRecorder, event: Event) -> None:
    pane = recorder.agent.pane
    shown = None
    # Repeat if another process changed the turn meanwhile: we may have written over its newer label.
    while (turn := recorder.latest()) and turn.state is not shown:
        if turn.state is State.GONE and not pane.look():
            return  # Another pane may have its id by now.
        pane.label({ID_OPTION: turn.dispatch_id, STATE_OPTION: turn.state})
        shown = turn.state
