"""Whether this process can see a dispatch's agent. From another pid namespace, a live one looks dead."""

from dispatcher.model.errors import BadInput
from dispatcher.store.markers import Marker
from dispatcher.system import processes
from dispatcher.system.tmux import Pane, TmuxError


def is_out_of_sight(marker: Marker) -> bool:
    """Whether the agent may be running where we cannot see it, as from inside a sandbox."""
    agent, pane = marker.agent, marker.pane
    if not agent or not pane or agent.namespace == processes.our_namespace():
        return False
    if agent.namespace == processes.MACHINES_NAMESPACE:
        return True
    # Any other namespace may have ended, as a container's does. Or the marker is too old to name one.
    return not agent.is_alive() and _has_unseen_server(pane)


def _has_unseen_server(pane: Pane) -> bool:
    """Whether a pane may still be there, though its tmux server is not among our processes."""
    if any("tmux" in word for word in processes.argv(pane.server_pid)[:1]):
        return False
    try:
        return pane.look() is not None
    except TmuxError:
        return True  # A sandbox may block the socket too.


def explanation(marker: Marker) -> str:
    return f"the agent of {marker.id} cannot be seen from this pid namespace, as inside a sandbox"


def check_in_sight(marker: Marker) -> None:
    if is_out_of_sight(marker):
        raise BadInput(f"{explanation(marker)}, so nothing was changed; run this where it was sent from")


def warnings(marker: Marker) -> tuple[str, ...]:
    if not is_out_of_sight(marker):
        return ()
    return (f"{explanation(marker)}; this is the state that was last recorded",)
