import contextlib
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Annotated

import typer

from dispatcher.cli import dispatches, options
from dispatcher.cli.close import Force, Keep, closing_json, closing_text
from dispatcher.cli.output import Json, print_json, say_err, say_out
from dispatcher.commands.close import close
from dispatcher.commands.fleet import Fleet
from dispatcher.model.dispatch import Dispatch
from dispatcher.model.errors import BadInput
from dispatcher.model.states import State


def command(
    file: Annotated[
        str, typer.Argument(help="`defaults` and a list of `briefs`; - is stdin.", show_default=False)
    ],
    wait: Annotated[bool, typer.Option("--wait", help="Then wait for them all.")] = False,
    close_all: Annotated[
        bool, typer.Option("--close", help="Close them all, launching none; with --wait, once all are done.")
    ] = False,
    keep: Keep = False,
    force: Force = False,
    timeout: Annotated[float | None, options.seconds("With --wait: give up, with exit 7.")] = None,
    runtime: options.Runtime = None,
    socket: options.Socket = None,
    as_json: Json = False,
) -> None:
    """Launch many briefs side by side: all pass the gate, or none launches."""
    if (keep or force) and not close_all:
        raise BadInput("--keep and --force go with --close")
    fleet = Fleet(file)
    if close_all and not wait:
        closed = close(*fleet.live_ids(), keep=keep, force=force)
        if as_json:
            print_json([*map(closing_json, closed)])
        else:
            say_out("\n".join(map(closing_text, closed)) or "None of this fleet is live.")
        return
    with _progress([brief.id or "?" for brief in fleet.briefs]) as tell:
        found = fleet.launch(runtime, socket, tell)
        if wait:
            found = fleet.wait(found, timeout, tell)
    if close_all and (force or all(dispatch.state is State.DONE for dispatch in found)):
        say_err("\n".join(map(closing_text, close(*fleet.live_ids(), keep=keep, force=force))))
    elif close_all:
        say_err("Not all are done, so none was closed; `fleet --close` closes them as they are.")
    if as_json:
        dispatches.show(found, as_json)
    else:
        dispatches.warn(found)
        rows = [(one.id, one.state, one.output_path or "-", " ".join(one.detail.split())) for one in found]
        say_out(dispatches.table([("AGENT", "STATE", "OUTPUT", "NOTES"), *rows]))
    dispatches.exit_for(found, wait)


def _progress(ids: list[str]) -> AbstractContextManager[Callable[[Dispatch], None]]:
    if sys.stderr.isatty():
        from dispatcher.cli.board import progress

        return progress(ids)
    return contextlib.nullcontext(lambda dispatch: say_err(f"{dispatch.id}: {dispatch.state}"))
