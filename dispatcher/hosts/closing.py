"""Closing dispatches wherever they run. From a host, the commits and the saved refs come home first."""

from collections.abc import Sequence

from dispatcher.lifecycle import closing
from dispatcher.lifecycle.closed import Closing
from dispatcher.lifecycle.context import Context
from dispatcher.turns.recorder import TurnRecorder


def close_held(
    context: Context, recorders: Sequence[TurnRecorder], keep: bool, force: bool, may_give_up: bool = False
) -> list[Closing]:
    """Close all of these dispatches, or raise and close none, unless a host fails midway.

    With `may_give_up`, a host that does not answer keeps what it has, and the claim is freed all the same.
    """
    here = [recorder for recorder in recorders if not recorder.marker.host]
    hosted = [recorder for recorder in recorders if recorder.marker.host]
    if not hosted:
        return closing.close_held(context, here, keep, force)
    from dispatcher.hosts import leaving  # Most closes are of local dispatches, and quicker without it.

    if len(recorders) > 1 and not force:
        closing.check_can_close(context, here, keep)
        for recorder in hosted:
            leaving.check_can_close(context, recorder.marker, keep)
    closed = [leaving.close(context, recorder.marker, keep, force, may_give_up) for recorder in hosted]
    return closed + closing.close_held(context, here, keep, force)
