from typing import Annotated

import typer

from dispatcher.cli import dispatches, options
from dispatcher.cli.output import Json
from dispatcher.commands.wait import wait
from dispatcher.lifecycle.waiting import PARKED_AFTER_S
from dispatcher.model.errors import BadInput
from dispatcher.store.marker_files import live_ids
from dispatcher.system.git import Repo


def command(
    ids: Annotated[list[str] | None, options.ids("The dispatches.", "[ID]...")] = None,
    every: Annotated[bool, typer.Option("--all", help="Every live dispatch, in place of ids.")] = False,
    first: Annotated[bool, typer.Option("--any", help="Return the first that is ready.")] = False,
    changed: Annotated[
        bool, typer.Option("--changed", help="Pass over a state that an earlier wait has reported.")
    ] = False,
    reader: Annotated[
        str | None, typer.Option("--as", metavar="NAME", help="Keep a place of your own for --changed.")
    ] = None,
    timeout: Annotated[float | None, options.seconds("Give up, with exit 7. The watcher goes on.")] = None,
    parked_after: Annotated[
        float, options.seconds("Return a turn that has been parked this long.")
    ] = PARKED_AFTER_S,
    socket: options.RecordedSocket = None,
    as_json: Json = False,
) -> None:
    """Wait until the latest turn has ended or needs someone."""
    if bool(ids) == every:
        raise BadInput("give either ids or --all; `dispatch-ticket status` lists the live dispatches")
    found = wait(
        ids or live_ids(Repo.discover()),
        any=first,
        changed=changed,
        reader=reader,
        timeout=timeout,
        parked_after=parked_after,
        usage=as_json,  # The text does not show it.
    )
    if ids and len(ids) == 1:
        dispatches.finish(found[0], as_json)
    dispatches.finish(found, as_json)
