import json
from typing import Annotated, Any

import typer

from dispatcher.cli.output import Json, print_json, say_out
from dispatcher.model.errors import Refused
from dispatcher.store import audit
from dispatcher.system.git import Repo

_LEADING = ("time", "user", "event", "id")


def command(
    verify: Annotated[
        bool, typer.Option("--verify", help="Check that no line was changed or removed.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Show the audit log: dispatches, refusals, overrides, resubmits and closes."""
    repo = Repo.discover()
    if not verify:
        entries = audit.entries(repo)
        return (
            print_json(entries) if as_json else say_out("\n".join(map(_line, entries)) or "The log is empty.")
        )
    verdict = audit.verify(repo)
    if verdict.fault:
        raise Refused(f"{audit.path_of(repo)} has been altered: {verdict.fault}. Compare it with a backup")
    if as_json:
        return print_json({"ok": True, "lines": verdict.lines, "torn": verdict.torn})
    torn = "".join(f"; line {number} was cut short by a crash or a full disk" for number in verdict.torn)
    return say_out(f"ok: {verdict.lines} lines, each following from the one before{torn}")


def _line(entry: dict[str, Any]) -> str:
    hidden = (*_LEADING, "format", "prev", "sha256")
    facts = [
        f"{key}={json.dumps(value, ensure_ascii=False)}"
        for key, value in entry.items()
        if key not in hidden and value
    ]
    return " ".join([*(str(entry.get(key) or "-") for key in _LEADING), *facts])
