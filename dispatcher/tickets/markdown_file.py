"""A ticket that is a Markdown file, with or without front matter."""

import re

from dispatcher.reading.yaml_tree import parse_yaml, refuse_repeats
from dispatcher.tickets.record import Record

# Without a `key:` line at its start, a `---` is only a rule.
_FRONT_MATTER = re.compile(
    r"(?P<yaml>---[ \t]*\n(?:[ \t]*\n|#.*\n)*[\"']?[\w -]+[\"']?:.*\n(?:.*\n)*?)(?:---|\.\.\.)[ \t]*(?:\n|\Z)"
)
_YAML_NULLS = ("null", "~")
_PLAIN_WITH_NUMBER = re.compile(
    r"^(?P<start>\w[\w -]*: +| *- +)(?P<value>(?:[^\s\"'\[{|>].* )?#[0-9].*)$", re.MULTILINE
)


def read_markdown(text: str, name: str, default_key: str) -> Record:
    front = _FRONT_MATTER.match(text)
    if not front:
        return Record({}, name, default_key, markdown=text)
    tree = parse_yaml(_with_numbers_kept(front["yaml"]), name)
    refuse_repeats(tree, name)
    values = tree.plain()
    if not isinstance(values, dict):
        return Record({}, name, default_key, markdown=text)
    filled = {key: value for key, value in values.items() if value not in _YAML_NULLS}
    return Record(filled, name, default_key, markdown=text[front.end() :])


def _with_numbers_kept(front_matter: str) -> str:
    """Quote each plain value that holds a ` #12`, where YAML would drop the rest as a comment."""
    return _PLAIN_WITH_NUMBER.sub(_quote_value, front_matter)


def _quote_value(line: re.Match[str]) -> str:
    value = line["value"].rstrip().replace("'", "''")
    return f"{line['start']}'{value}'"
