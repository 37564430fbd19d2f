from typing import Annotated

from dispatcher.cli import dispatches, options
from dispatcher.cli.output import Json
from dispatcher.commands.attach import find_pane


def command(
    dispatch_id: Annotated[
        str | None, options.ids("The dispatch; without it, the one that has waited longest for you.", "[ID]")
    ] = None,
    socket: options.RecordedSocket = None,
    as_json: Json = False,
) -> None:
    """Go to a dispatch's pane, from inside or outside tmux."""
    found, pane = find_pane(dispatch_id)
    if as_json:
        dispatches.show(found, as_json)
    else:
        pane.attach()
