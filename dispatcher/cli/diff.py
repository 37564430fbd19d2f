from dataclasses import asdict
from typing import Annotated

import typer

from dispatcher.cli.output import Json, print_json, say_warnings
from dispatcher.commands.diff import diff, find_trees
from dispatcher.history.showing import become_git
from dispatcher.lifecycle.context import open_context
from dispatcher.model.listing import listed


def command(
    dispatch_id: Annotated[str, typer.Argument(metavar="ID", help="A live or a closed dispatch.")],
    turn: Annotated[int | None, typer.Option(metavar="N", help="Only what this turn changed.")] = None,
    stat: Annotated[bool, typer.Option("--stat", help="Only the files, and how much each changed.")] = False,
    as_json: Json = False,
) -> None:
    """Show an agent's own changes, committed or not, through git's pager."""
    if as_json:
        print_json(asdict(diff(dispatch_id, turn=turn, stat=stat)))
        return
    with open_context(None) as context:
        found = find_trees(context, dispatch_id, turn)
    if found.not_stored:
        names = listed([repr(path) for path in found.not_stored])
        say_warnings([f"it also changed files that git does not hold, which are not shown: {names}"])
    become_git(context.repo, found, stat)
