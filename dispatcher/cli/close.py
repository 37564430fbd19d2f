from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated

import typer

from dispatcher.cli import options
from dispatcher.cli.output import Json, print_json, say_out
from dispatcher.commands.close import close
from dispatcher.lifecycle.closed import Closing

Keep = Annotated[bool, typer.Option("--keep", help="Free the claim, and leave the pane and the files.")]
Force = Annotated[bool, typer.Option("--force", help="Close whatever the state, saving all work first.")]


def command(
    ids: Annotated[list[str], options.ids("The dispatches.", "ID...")],
    keep: Keep = False,
    force: Force = False,
    socket: options.RecordedSocket = None,
    as_json: Json = False,
) -> None:
    """End dispatches and free their claims, losing no work."""
    closed = close(*ids, keep=keep, force=force)
    if not as_json:
        say_out(closings_text(closed))
    elif len(ids) == 1:
        print_json(closing_json(closed[0]))
    else:
        print_json([closing_json(closing) for closing in closed])


def closing_json(closing: Closing) -> dict[str, object]:
    last_seen = closing.dispatch.as_json() if closing.dispatch else {"id": closing.id}
    ended = [asdict(process) for process in closing.ended]
    return last_seen | {"closed": True, "kept": closing.kept, "ended": ended} | closing.rescue.as_json()


def closings_text(closed: Sequence[Closing]) -> str:
    return "\n".join(map(_closing_text, closed))


def _closing_text(closing: Closing) -> str:
    if not closing.dispatch:
        return (
            f"closed {closing.id}; its marker was damaged, so its pane, worktree and branch are untouched. "
            "Its agent may still run: end it in tmux, and see `git worktree list` for its files"
        )
    headline = f"closed {closing.id}"
    if closing.kept:
        kept = [f"{name} {getattr(closing.dispatch, name)}" for name in closing.kept]
        headline += f"; kept {', '.join(kept)}"
    ended = [f"ended process {process.pid}: {process.command}" for process in closing.ended]
    warnings = [f"warning: {warning}" for warning in closing.dispatch.warnings]
    return "\n".join([headline, *ended, *closing.rescue.lines(), *warnings])
