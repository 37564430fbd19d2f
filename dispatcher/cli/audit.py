import json
from typing import Annotated

import typer

from dispatcher.cli.output import Json, print_json, say_out
from dispatcher.model.errors import Refused
from dispatcher.store import audit
from dispatcher.system.git import Repo
from dispatcher.system.json_files import JsonObject

_LEADING = ("time", "user", "event", "id")
_HIDDEN = ("format", "prev", "sha256")


def command(
    verify: Annotated[
        bool, typer.Option("--verify", help="Check that no line was changed or removed.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Show the audit log: dispatches, refusals, overrides, resubmits and closes."""
    repo = Repo.discover()
    if verify:
        _verify(repo, as_json)
        return
    entries = audit.entries(repo)
    if as_json:
        print_json(entries)
    elif entries:
        say_out("\n".join(map(_line, entries)))
    else:
        say_out("The log is empty.")


def _verify(repo: Repo, as_json: bool) -> None:
    verdict = audit.verify(repo)
    if verdict.fault:
        raise Refused(f"{audit.path_of(repo)} has been altered: {verdict.fault}. Compare it with a backup")
    if as_json:
        print_json({"ok": True, "lines": verdict.lines, "torn": verdict.torn})
        return
    text = f"ok: {verdict.lines} lines, each following from the one before"
    for number in verdict.torn:
        text += f"; line {number} was cut short by a crash or a full disk"
    say_out(text)


def _line(entry: JsonObject) -> str:
    words = [str(entry.get(key) or "-") for key in _LEADING]
    for key, value in entry.items():
        if value and key not in _LEADING + _HIDDEN:
            words.append(f"{key}={json.dumps(value, ensure_ascii=False)}")
    return " ".join(words)
