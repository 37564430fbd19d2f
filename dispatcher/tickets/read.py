"""Reading one ticket or many, from a file, a folder or stdin."""

import os
import re
from pathlib import Path

from dispatcher.brief.text import normalise
from dispatcher.model.errors import BadInput
from dispatcher.reading.files import STDIN, name_of, read_text
from dispatcher.reading.names import quoted
from dispatcher.tickets.json_export import EXAMPLE, read_json
from dispatcher.tickets.markdown_file import read_markdown
from dispatcher.tickets.record import Records
from dispatcher.tickets.ticket import Tickets
from dispatcher.tickets.understand import understand

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
MARKDOWN_SUFFIXES = (".md", ".markdown")
_STARTS_AS_JSON = re.compile(r"\s*(?:\{|\[\s*[\[{\]])")
# Many folders have a file of such a name, so alone it is no key.
_COMMON_NAMES = ("task", "tasks", "ticket", "issue", "spec", "plan", "index", "readme", "todo")


def read_tickets(path: str) -> Tickets:
    """Read the tickets of a file, of a folder of Markdown files, or of stdin for `-`."""
    name = name_of(path)
    try:
        found = _read_folder(Path(path)) if path != "-" and os.path.isdir(path) else _read_file(path)
        tickets = [understand(record) for record in found.records]
    except RecursionError:
        raise BadInput(f"{name} is nested too deeply; give an export such as {EXAMPLE}") from None
    if not tickets:
        raise BadInput(
            f"{name} holds no ticket; give a folder of Markdown files, or an export with some in it"
        )
    return Tickets(name, tickets, found.is_list, found.warnings)


def _read_folder(folder: Path) -> Records:
    try:
        paths = sorted(folder.iterdir(), key=_by_number)
    except OSError as error:
        raise BadInput(f"cannot read {folder}: {error.strerror}; name a readable folder") from None
    found = Records(is_list=True)
    for path in paths:
        if path.name.startswith("."):
            continue
        if path.is_file() and path.suffix.lower() in MARKDOWN_SUFFIXES and path.stem.lower() != "readme":
            found.records += _read_file(str(path)).records
        else:
            found.warnings.append(f"{quoted(str(path))} is not a Markdown ticket, and is left out")
    return found


def _by_number(path: Path) -> str:
    """Sort `task-2` before `task-10`."""
    return re.sub(r"[0-9]+", lambda number: number[0].zfill(20), path.name)


def _read_file(path: str) -> Records:
    name = name_of(path)
    text = normalise(read_text(path, or_utf_16=True))  # as PowerShell's `>` writes it
    if not text:
        raise BadInput(f"{name} is empty; give a Markdown ticket, or an export such as {EXAMPLE}")
    if _is_json(name, text):
        return read_json(text, name, _key_from_name(name))
    return Records([read_markdown(text, name, _key_from_name(name))])


def _is_json(name: str, text: str) -> bool:
    if name.lower().endswith(MARKDOWN_SUFFIXES):
        return False
    return name.lower().endswith(JSON_SUFFIXES) or bool(_STARTS_AS_JSON.match(text))


def _key_from_name(name: str) -> str:
    """Return the key of a ticket that has no id of its own."""
    if name == STDIN:
        return ""
    path = Path(os.path.abspath(name))
    if path.stem.lower() in _COMMON_NAMES:
        return f"{path.parent.name}-{path.stem}"
    return path.stem
