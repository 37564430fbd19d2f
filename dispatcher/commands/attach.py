"""`attach`: take the user to a dispatch's pane."""

from typing import TYPE_CHECKING

from dispatcher.hosts.refreshing import refresh
from dispatcher.lifecycle.context import Context, Folder, open_context
from dispatcher.lifecycle.reports import look_and_report, look_and_report_all
from dispatcher.model.dispatch import Dispatch, Ref
from dispatcher.model.errors import BadInput, TurnFailed
from dispatcher.model.states import State
from dispatcher.store import markers
from dispatcher.system.tmux import Pane

if TYPE_CHECKING:
    from dispatcher.hosts.steering import HostedPane

_STUCK = (State.BLOCKED, State.STALLED, State.FAILED, State.INCOMPLETE, State.INTERRUPTED)
# These come second, or one that was done yesterday would hide every question since.
_AT_REST = (State.DONE, State.PARKED)


def find_pane(dispatch: Ref | None = None, *, cwd: Folder = None) -> tuple[Dispatch, "Pane | HostedPane"]:
    """Return a dispatch and its pane. By default it is the one that has waited longest for a person."""
    with open_context(cwd) as context:
        recorder = context.recorder_of(_longest_waiting(context) if dispatch is None else dispatch)
        found = look_and_report(context, recorder)
    if recorder.marker.host:
        from dispatcher.hosts import steering  # Only a dispatch on a host needs it.

        return found, steering.HostedPane(recorder.marker.host, found.id)
    pane = recorder.marker.pane
    if not pane:
        raise BadInput(f"{found.id} has no pane to attach to: {found.detail}")
    if not pane.look():
        raise TurnFailed(f"the pane of {found.id} is gone; `dispatch-ticket resume {found.id}` opens another")
    return found, pane


def _longest_waiting(context: Context) -> Dispatch:
    refresh(context, markers.live(context.repo))
    live = look_and_report_all(context)
    for states in (_STUCK, _AT_REST):
        waiting = [one for one in live if one.state in states and _stays_as_it_is(context, one)]
        if waiting:
            return min(waiting, key=lambda one: _waiting_since(context, one))
    raise BadInput("no dispatch is waiting for you; give an id, which `dispatch-ticket status` lists")


def _stays_as_it_is(context: Context, dispatch: Dispatch) -> bool:
    """Whether it has a pane in which nothing will happen until someone acts."""
    if dispatch.retrying or dispatch.resumes_at or context.is_held(dispatch.id):
        return False
    if dispatch.host:
        return dispatch.has_pane and dispatch.reachable
    pane = context.recorder_of(dispatch).marker.pane
    return pane is not None and pane.look() is not None


def _waiting_since(context: Context, dispatch: Dispatch) -> float:
    turn = context.recorder_of(dispatch).latest()
    return turn.changed_at if turn else 0
