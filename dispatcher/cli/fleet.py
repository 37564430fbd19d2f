import contextlib
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Annotated

import typer

from dispatcher.cli import dispatches, options
from dispatcher.cli.close import Force, Keep, closing_json, closings_text
from dispatcher.cli.output import Json, one_line, print_json, say_err, say_out, table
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
    timeout: options.Timeout = None,
    restart: options.Restart = False,
    runtime: options.Runtime = None,
    socket: options.Socket = None,
    as_json: Json = False,
) -> None:
    """Launch many briefs side by side: all pass the gate, or none launches."""
    if (keep or force) and not close_all:
        raise BadInput("--keep and --force go with --close")
    fleet = Fleet(file)
    if close_all and not wait:
        _only_close(fleet, keep, force, as_json)
        return
    with _progress([brief.id or "?" for brief in fleet.briefs]) as tell:
        found = fleet.launch(runtime, socket, tell, restart)
        if wait:
            found = fleet.wait(found, timeout, tell)
    if close_all:
        _close_if_done(fleet, found, keep, force)
    _show(found, as_json)
    dispatches.exit_for(found, wait)


def _only_close(fleet: Fleet, keep: bool, force: bool, as_json: bool) -> None:
    closed = close(*fleet.live_ids(), keep=keep, force=force)
    if as_json:
        print_json([closing_json(closing) for closing in closed])
    elif closed:
        say_out(closings_text(closed))
    else:
        say_out("None of this fleet is live.")


def _close_if_done(fleet: Fleet, found: list[Dispatch], keep: bool, force: bool) -> None:
    all_done = all(dispatch.state is State.DONE for dispatch in found)
    if all_done or force:
        closed = close(*fleet.live_ids(), keep=keep, force=force)
        say_err(closings_text(closed))
    else:
        say_err("Not all are done, so none was closed; `fleet --close` closes them as they are.")


def _show(found: list[Dispatch], as_json: bool) -> None:
    if as_json:
        dispatches.show(found, as_json)
        return
    dispatches.warn(found)
    rows = [["AGENT", "STATE", "OUTPUT", "NOTES"]]
    for dispatch in found:
        rows.append([dispatch.id, dispatch.state, dispatch.output_path or "-", one_line(dispatch.detail)])
    say_out(table(rows))


def _progress(ids: list[str]) -> AbstractContextManager[Callable[[Dispatch], None]]:
    """Give a function to tell of each dispatch's progress: in a live table, or else line by line."""
    if sys.stderr.isatty():
        from dispatcher.cli.board import progress  # It imports rich, which is slow.

        return progress(ids)
    return contextlib.nullcontext(lambda dispatch: say_err(f"{dispatch.id}: {dispatch.state}"))
