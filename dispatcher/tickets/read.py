"""A ticket to start a brief from: a Markdown file, or the JSON of `gh issue view`."""

import json
from pathlib import Path
from typing import NamedTuple

from dispatcher.brief.text import normalise
from dispatcher.model.errors import BadInput
from dispatcher.reading.files import STDIN, name_of, read_text

_GH = "`gh issue view N --json number,title,body`"


class Ticket(NamedTuple):
    key: str
    text: str


def read_ticket(path: str | Path) -> Ticket:
    """Read a ticket from a file, or from stdin for `-`. Its key is the issue's number or the file's name."""
    name = name_of(path)
    text = normalise(read_text(path))
    if not text:
        raise BadInput(f"{name} is empty; give a Markdown ticket, or the output of {_GH}")
    key = "" if name == STDIN else Path(name).stem
    if _is_json(name, text):
        return _read_issue(name, text, key)
    return Ticket(key, text)


def _is_json(name: str, text: str) -> bool:
    if name == STDIN:
        return text.lstrip().startswith(("{", "[{"))
    return name.lower().endswith(".json")


def _read_issue(name: str, text: str, default_key: str) -> Ticket:
    """Turn the JSON of a GitHub issue into Markdown, with its title as the heading."""
    try:
        issue = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{name} is not valid JSON ({error}); give the output of {_GH}") from None
    if not isinstance(issue, dict) or not (issue.get("title") or issue.get("body")):
        raise BadInput(f"{name} is not one issue with a title or a body; give the output of {_GH}")
    key = str(issue.get("number") or default_key)
    heading = f"# {issue['title']}" if issue.get("title") else ""
    body = normalise(str(issue.get("body") or ""))
    return Ticket(key, normalise(f"{heading}\n\n{body}"))
