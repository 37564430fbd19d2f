from typing import Annotated

import typer

from dispatcher.cli import dispatches, options
from dispatcher.cli.output import Json, say_err
from dispatcher.commands.resume import resume, resume_many
from dispatcher.model.errors import BadInput


def command(
    ids: Annotated[list[str] | None, options.ids("The dispatches.", "[ID]...")] = None,
    every: Annotated[bool, typer.Option("--all", help="Every dispatch that is gone.")] = False,
    fresh: Annotated[
        bool,
        typer.Option("--fresh", help="Start a new conversation from the brief, naming the commits so far."),
    ] = False,
    socket: options.Socket = None,
    as_json: Json = False,
) -> None:
    """Reopen dispatches whose agent is gone, as after a crash or a reboot."""
    if bool(ids) == every:
        raise BadInput("give either ids or --all; `dispatch-ticket status` shows which are gone")
    if ids and len(ids) == 1:
        dispatches.finish(resume(ids[0], fresh=fresh, socket=socket), as_json, waited=False)
    found = resume_many(ids, fresh=fresh, socket=socket)
    if not found:
        say_err("No dispatch is gone.")
    dispatches.finish(found, as_json, waited=False)
