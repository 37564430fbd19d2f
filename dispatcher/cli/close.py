from typing import Annotated

import typer

from dispatcher.cli import options
from dispatcher.cli.output import Json, print_json, say_out
from dispatcher.commands.close import Closing, close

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
    if as_json:
        print_json([*map(closing_json, closed)] if len(ids) > 1 else closing_json(closed[0]))
    else:
        say_out("\n".join(map(closing_text, closed)))


def closing_json(closing: Closing) -> dict[str, object]:
    last = closing.dispatch.as_json() if closing.dispatch else {"id": closing.id}
    return last | {"closed": True, "kept": closing.kept} | closing.rescue.as_json()


def closing_text(closing: Closing) -> str:
    if not closing.dispatch:
        return (
            f"closed {closing.id}; its marker was damaged, so its pane, worktree and branch are untouched. "
            "Its agent may still run: end it in tmux, and see `git worktree list` for its files"
        )
    kept = ", ".join(f"{name} {getattr(closing.dispatch, name)}" for name in closing.kept)
    return "\n".join([f"closed {closing.id}" + f"; kept {kept}" * bool(kept), *closing.rescue.lines()])
