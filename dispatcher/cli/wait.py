from typing import Annotated

import typer

from dispatcher.cli import dispatches, options
from dispatcher.cli.output import Json
from dispatcher.ops.wait import PARKED_AFTER_S, wait


def command(
    ids: Annotated[list[str], options.ids("The dispatches.", "ID...")],
    first: Annotated[bool, typer.Option("--any", help="Return the first that is ready.")] = False,
    changed: Annotated[
        bool, typer.Option("--changed", help="Pass over a state that an earlier wait has reported.")
    ] = False,
    timeout: Annotated[float | None, options.seconds("Give up, with exit 7. The watcher goes on.")] = None,
    parked_after: Annotated[
        float, options.seconds("Return a turn that has been parked this long.")
    ] = PARKED_AFTER_S,
    socket: options.RecordedSocket = None,
    as_json: Json = False,
) -> None:
    """Wait until the latest turn has ended or needs someone."""
    found = wait(ids, any=first, changed=changed, timeout=timeout, parked_after=parked_after)
    dispatches.finish(found if len(ids) > 1 else found[0], as_json)
