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
    name, text = name_of(path), normalise(read_text(path))
    if not text:
        raise BadInput(f"{name} is empty; give a Markdown ticket, or the output of {_GH}")
    key = "" if name == STDIN else Path(name).stem
    if not (name.lower().endswith(".json") or (name == STDIN and text.lstrip().startswith(("{", "[{")))):
        return Ticket(key, text)
    try:
        issue = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{name} is not valid JSON ({error}); give the output of {_GH}") from None
    if not isinstance(issue, dict) or not (issue.get("title") or issue.get("body")):
        raise BadInput(f"{name} is not one issue with a title or a body; give the output of {_GH}")
    title = f"# {issue['title']}" if issue.get("title") else ""
    return Ticket(
        str(issue.get("number") or key), normalise(f"{title}\n\n{normalise(str(issue.get('body') or ''))}")
    )
