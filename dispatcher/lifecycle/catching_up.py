"""Bringing the ledger up to date before it is read back."""

import contextlib

from dispatcher.lifecycle.context import Context
from dispatcher.lifecycle.looking import current_turn
from dispatcher.model.errors import DispatchError
from dispatcher.store import markers
from dispatcher.store.markers import Marker


def catch_up(context: Context, dispatch_id: str | None) -> list[Marker]:
    """Look at the live dispatches, or at the one with this id, and return their markers.

    No watcher runs between turns, so only a look finds a turn that was typed into the pane.
    """
    live = [marker for marker in markers.live(context.repo) if dispatch_id in (None, marker.id)]
    for marker in live:
        with contextlib.suppress(DispatchError):  # What the ledger holds can be read all the same.
            current_turn(context.recorder_of(marker.id))
    return live
