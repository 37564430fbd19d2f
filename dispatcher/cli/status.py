from typing import Annotated

import typer

from dispatcher.cli import dispatches, options
from dispatcher.cli.output import Json, say_out
from dispatcher.commands.status import status, status_all
from dispatcher.model.errors import BadInput


def command(
    dispatch_id: Annotated[str | None, options.ids("One dispatch; without it, all.", "[ID]")] = None,
    watch: Annotated[bool, typer.Option("--watch", help="A live table, with what needs you on top.")] = False,
    socket: options.RecordedSocket = None,
    as_json: Json = False,
) -> None:
    """Show what each dispatch is doing."""
    if watch:
        _watch(dispatch_id, as_json)
    elif dispatch_id is not None:
        dispatches.show(status(dispatch_id), as_json)
    elif as_json:
        dispatches.show(status_all(), as_json)
    else:
        found = status_all()
        dispatches.warn(found)
        say_out(dispatches.overview(found))


def _watch(dispatch_id: str | None, as_json: bool) -> None:
    from dispatcher.cli.board import watch_board  # It imports rich, which is slow.

    if as_json:
        raise BadInput("--watch prints no JSON; for changes as JSON use `wait --any --changed`, or `notify`")
    if dispatch_id:
        watch_board(lambda: [status(dispatch_id)])
    else:
        watch_board(status_all)
