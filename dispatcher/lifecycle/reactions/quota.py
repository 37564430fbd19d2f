"""When a researcher's turn changes: tell the fence, which counts the tool calls of each turn afresh."""

import contextlib

from dispatcher.lifecycle.fence_config import write_fence_config
from dispatcher.model.events import Event
from dispatcher.turns.recorder import TurnRecorder


def react(recorder: TurnRecorder, event: Event) -> None:
    if not recorder.marker.quota:
        return
    # Repeat if another process changed the turn meanwhile: we may have written over its newer config.
    while turn := recorder.latest():
        with contextlib.suppress(FileNotFoundError):  # The pane has been taken down.
            write_fence_config(recorder.repo, recorder.marker, turn)
        if recorder.ledger.turns.is_current(turn):
            return
