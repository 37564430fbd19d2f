from typing import Annotated

import typer

from dispatcher.cli import dispatches
from dispatcher.cli.options import Id, RecordedSocket
from dispatcher.cli.output import Json
from dispatcher.commands.answer import answer


def command(
    dispatch_id: Id,
    choice: Annotated[
        str, typer.Argument(help="An option's number or label (several with commas), or free text.")
    ],
    as_text: Annotated[
        bool, typer.Option("--text", help="Take CHOICE as free text, even if it is a number.")
    ] = False,
    socket: RecordedSocket = None,
    as_json: Json = False,
) -> None:
    """Answer the agent's own question. Never a permission or trust dialog."""
    dispatches.finish(answer(dispatch_id, choice, as_text=as_text), as_json, waited=False)
