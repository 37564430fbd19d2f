from collections.abc import Sequence
from typing import Annotated

import typer

from dispatcher.cli.output import Json, print_json, say_out, table
from dispatcher.commands.prune import prune
from dispatcher.workspace.kept import Kept, size_text


def command(
    older_than: Annotated[
        float | None, typer.Option(metavar="DAYS", help="Only what is at least this old, history included.")
    ] = None,
    history: Annotated[bool, typer.Option("--history", help="Only history, and no saved work.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Delete what is listed.")] = False,
    as_json: Json = False,
) -> None:
    """List the work that `close` has saved, or old history, and with --yes delete it."""
    found = prune(older_than=older_than, history=history, yes=yes)
    if as_json:
        print_json([_as_json(item, deleted=yes) for item in found])
    elif found:
        _show(found, deleted=yes)
    elif history:
        say_out("No history can be dropped.")
    elif older_than is None:
        say_out("Nothing is kept.")
    else:
        say_out("Nothing that old is kept.")


def _show(found: Sequence[Kept], deleted: bool) -> None:
    rows = [["SAVED", "SIZE", "KIND", "NAME"]]
    for item in found:
        rows.append([f"{item.saved_at:%Y-%m-%d %H:%M}", size_text(item.size), item.kind, item.name])
    say_out(table(rows))
    total = size_text(sum(item.size for item in found))
    if deleted:
        say_out(f"Deleted {total}.")
    else:
        say_out(f"{total} in all. Nothing was deleted; add --yes to delete it.")


def _as_json(item: Kept, deleted: bool) -> dict[str, object]:
    return {
        "kind": item.kind,
        "name": item.name,
        "saved_at": item.saved_at.isoformat(),
        "size": item.size,
        "deleted": deleted,
    }
