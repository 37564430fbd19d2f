from typing import Annotated

import typer

from dispatcher.cli.dispatches import table
from dispatcher.cli.output import Json, print_json, say_out
from dispatcher.commands.prune import prune
from dispatcher.workspace.kept import Kept, size_text


def command(
    older_than: Annotated[
        float | None, typer.Option(metavar="DAYS", help="Only what was saved at least this long ago.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Delete what is listed.")] = False,
    as_json: Json = False,
) -> None:
    """List the work that `close` has saved, and with --yes delete it."""
    found = prune(older_than=older_than, yes=yes)
    if as_json:
        print_json([_as_json(item, deleted=yes) for item in found])
    elif not found:
        say_out("Nothing is kept." if older_than is None else "Nothing that old is kept.")
    else:
        rows = [
            (f"{item.saved_at:%Y-%m-%d %H:%M}", size_text(item.size), item.kind, item.name) for item in found
        ]
        say_out(table([("SAVED", "SIZE", "KIND", "NAME"), *rows]))
        total = size_text(sum(item.size for item in found))
        say_out(
            f"Deleted {total}." if yes else f"{total} in all. Nothing was deleted; add --yes to delete it."
        )


def _as_json(item: Kept, deleted: bool) -> dict[str, object]:
    return {
        "kind": item.kind,
        "name": item.name,
        "saved_at": item.saved_at.isoformat(),
        "size": item.size,
        "deleted": deleted,
    }
