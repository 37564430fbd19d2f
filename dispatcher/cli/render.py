from typing import Annotated

import typer

from dispatcher.cli.output import Json, print_json, say_out
from dispatcher.commands.render import render_file


def command(
    brief: Annotated[str, typer.Argument(help="A typed brief or a fleet file; - is stdin.")],
    as_json: Json = False,
) -> None:
    """Print the text that a typed brief compiles to."""
    briefs = render_file(brief)
    if as_json:
        rendered = [{"id": compiled.id, "text": compiled.text} for compiled in briefs]
        print_json(rendered[0] if len(rendered) == 1 else rendered)
    else:
        say_out("\n\n---\n\n".join(compiled.text for compiled in briefs))
