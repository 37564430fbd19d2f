from typing import Annotated

import typer

from dispatcher.cli.output import Json, print_json
from dispatcher.commands.orchestrate import orchestrate


def command(
    args: Annotated[
        list[str] | None,
        typer.Argument(metavar="[-- ARGS]", help="The agent's own arguments.", show_default=False),
    ] = None,
    runtime: Annotated[str | None, typer.Option(metavar="R", help="The agent CLI. [default: claude]")] = None,
    as_json: Json = False,
) -> None:
    """Start your agent here, with the skill for dispatching and a guard that keeps it to the gate."""
    exit_code = orchestrate(args or (), runtime)
    if as_json:
        print_json({"ok": exit_code == 0})
    raise typer.Exit(exit_code)
