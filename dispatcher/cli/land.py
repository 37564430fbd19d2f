from typing import Annotated

import typer

from dispatcher.cli import dispatches, options
from dispatcher.cli.output import Json, say_err, say_out
from dispatcher.commands.land import land
from dispatcher.model.dispatch import Dispatch, worst_exit_code
from dispatcher.model.errors import Refused
from dispatcher.model.states import State


def command(
    ids: Annotated[list[str] | None, options.ids("The dispatches.", "[ID]...")] = None,
    every: Annotated[
        bool, typer.Option("--all", help="Every dispatch that is done and has commits.")
    ] = False,
    onto: Annotated[
        str | None, typer.Option(metavar="BRANCH", help="A local branch, in place of Base.")
    ] = None,
    unchecked: options.Unchecked = False,
    pr: Annotated[
        bool, typer.Option("--pr", help="Push the branch and open a pull request instead.")
    ] = False,
    socket: options.RecordedSocket = None,
    as_json: Json = False,
) -> None:
    """Put finished work on its base branch, if exactly that tree passes the checks, and close it."""
    found = land(*(ids or ()), all=every, onto=onto, unchecked=unchecked, pr=pr, tell=say_err)
    if as_json:
        dispatches.show(found[0] if ids and len(ids) == 1 else found, as_json)
    else:
        dispatches.warn(found)
        say_out(
            "\n".join(_line(dispatch) for dispatch in found) or "No dispatch is done, so nothing was landed."
        )
    raise typer.Exit(worst_exit_code(_exit_code(dispatch) for dispatch in found))


def _line(dispatch: Dispatch) -> str:
    if dispatch.landed:
        return f"{dispatch.id}: landed as {dispatch.landed[:12]}"
    if dispatch.pull_request:
        return f"{dispatch.id}: {dispatch.pull_request}"
    return f"{dispatch.id}: not landed: {dispatch.detail}"


def _exit_code(dispatch: Dispatch) -> int:
    if dispatch.landed or dispatch.pull_request:
        return 0
    return dispatch.exit_code if dispatch.state is State.INCOMPLETE else Refused.exit_code
