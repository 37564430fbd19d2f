from typing import Annotated

import typer

from dispatcher.cli import dispatches
from dispatcher.cli.options import Id, RecordedSocket
from dispatcher.cli.output import Json, print_json, say_out
from dispatcher.commands.peek import peek


def command(
    dispatch_id: Id,
    lines: Annotated[int, typer.Option(metavar="N", min=1, max=100_000, help="How much of the screen.")] = 30,
    socket: RecordedSocket = None,
    as_json: Json = False,
) -> None:
    """Show a dispatch's last reply and the tail of its screen."""
    found, screen = peek(dispatch_id, lines)
    if as_json:
        print_json(found.as_json() | {"screen": screen})
        return
    say_out(dispatches.describe(found))
    if screen:
        say_out(f"\n--- pane {found.pane} ---\n{screen}")
