"""Reactions: what is done about an event. Each is a module here, and a line in `REACTIONS`.

Whoever looks at a dispatch first runs them, outside every lock and transaction. One is marked as done only
after it has run. So it may run twice, after a kill or in two processes at once, and that must do no harm.
What takes long belongs in `slow_reactions`.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from dispatcher.lifecycle.reactions import label, notify, quota, snapshot, verify
from dispatcher.model.errors import DispatchError
from dispatcher.model.events import Event, EventKind
from dispatcher.store.folders import log_error
from dispatcher.turns.recorder import TurnRecorder


class Reaction(NamedTuple):
    name: str  # Its place in the table of events is stored under this name.
    on_kind: EventKind
    run: Callable[[TurnRecorder, Event], None]


# For each event, they run in this order.
REACTIONS = (
    Reaction("verify", EventKind.CAME_TO_REST, verify.react),
    Reaction("snapshot", EventKind.CHANGED, snapshot.react),
    Reaction("quota", EventKind.CHANGED, quota.react),
    Reaction("label", EventKind.CHANGED, label.react),
    Reaction("notify", EventKind.CHANGED, notify.react),
)
# For a dispatch on a host, the others are run there.
AT_HOME = tuple(reaction for reaction in REACTIONS if reaction.name == "notify")


def run_pending(recorder: TurnRecorder, reactions: Sequence[Reaction]) -> None:
    """Give each reaction the dispatch's events that it has not dealt with yet."""
    ledger = recorder.ledger
    token = recorder.marker.token
    positions = ledger.events.positions(token)
    earliest = min(positions.get(reaction.name, 0) for reaction in reactions)
    for event in ledger.events.after(earliest, token):
        for reaction in reactions:
            if event.id <= positions.get(reaction.name, 0):
                continue
            if reaction.on_kind is event.kind:
                _run(reaction, recorder, event)
            # No need to wait for the disk: losing this write only repeats the reaction.
            with ledger.unsynced():
                ledger.events.advance(reaction.name, token, event.id)


def _run(reaction: Reaction, recorder: TurnRecorder, event: Event) -> None:
    try:
        reaction.run(recorder, event)
    except (DispatchError, OSError):
        raise  # Such as a full disk: it stays pending, and the next look tries again.
    except Exception as error:
        # A fault of ours would come again each time, and block every command.
        log_error(recorder.repo, f"the reaction {reaction.name} of {recorder.marker.id}", error)
