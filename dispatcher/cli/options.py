"""Arguments and options that several commands share."""

import math
from typing import Annotated

import typer

from dispatcher.model.errors import DispatchError
from dispatcher.store.marker_files import live_ids
from dispatcher.system.git import Repo


def _complete_id(incomplete: str) -> list[str]:
    try:
        return [name for name in live_ids(Repo.discover()) if name.startswith(incomplete)]
    except DispatchError:
        return []


def _check_seconds(value: float | None) -> float | None:
    if value is not None and (math.isnan(value) or value < 0):
        raise typer.BadParameter("give seconds, 0 or more.")
    return value


def seconds(help: str) -> object:
    """Return an option that takes a number of seconds."""
    return typer.Option(metavar="S", help=help, callback=_check_seconds)


def ids(help: str = "The dispatch.", metavar: str = "ID") -> object:
    """Return an argument that the shell completes with the ids of live dispatches."""
    return typer.Argument(metavar=metavar, help=help, autocompletion=_complete_id, show_default=False)


Id = Annotated[str, ids()]
Wait = Annotated[bool, typer.Option("--wait", help="Then wait until the turn ends or needs someone.")]
Timeout = Annotated[float | None, seconds("With --wait: give up, with exit 7. The agent goes on.")]
NoSubmit = Annotated[bool, typer.Option("--no-submit", help="Stop after the paste, as stalled.")]
ReceiptTimeout = Annotated[float | None, seconds("How long to wait for the receipt. [default: 20]")]
WhenReady = Annotated[float, seconds("Hold the text for up to this long, until the pane can take it.")]
Restart = Annotated[
    bool, typer.Option("--restart", help="If the branch exists, save it and start again from Base.")
]
Unchecked = Annotated[
    bool, typer.Option("--unchecked", help="Land although the project has no check. This is logged.")
]
Runtime = Annotated[str | None, typer.Option(metavar="R", help="The agent CLI, in place of the role's.")]
Socket = Annotated[str | None, typer.Option(metavar="PATH", help="The tmux server's socket.")]
# Taken everywhere, so that a script can pass the same options to each command.
RecordedSocket = Annotated[str | None, typer.Option("--socket", hidden=True)]
