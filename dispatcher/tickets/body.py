"""The lines of a ticket's body that fill a field: `Footprint:`, `Owner intent:` and `Blocked by`.

No other line does, and none in code, a quotation or an HTML comment.
"""

import re
from dataclasses import dataclass, field

from dispatcher.brief.fields import Field, Kind
from dispatcher.brief.parse import parse
from dispatcher.brief.values import is_filled, list_entries
from dispatcher.tickets import github

_BLOCKED_BY = Field("Blocked by", Kind.PATHS, "")
_FIELDS = {
    "footprint": Field("Footprint", Kind.PATHS, ""),
    "ownerintent": Field("Owner intent", Kind.PROSE, ""),
    "blockedby": _BLOCKED_BY,
    "dependson": _BLOCKED_BY,
}
_HTML_COMMENT = re.compile(r"^ {0,3}<!--.*?(?:-->|\Z)", re.DOTALL | re.MULTILINE)
_WITHOUT_COLON = re.compile(
    r"^[ \t]*(?:[-*+] +(?:\[ \] +)?)?"
    r"(?:this (?:issue |ticket |task )?(?:is )?)?"
    r"\**(?:blocked by|depends on(?=\** +\S*[0-9]))\** +(?=[^\s:])",
    re.IGNORECASE | re.MULTILINE,
)
_NOTHING = re.compile(r"\W*(?:none|nothing|no|n/a)\b(?!-[0-9])", re.IGNORECASE)
_AND = re.compile(r" (?:and|&) ")
_KEY = re.compile(r"\w+(?:[.-]\w+)*")


@dataclass
class BodyFields:
    footprint: str = ""
    intent: str = ""
    blockers: list[str] = field(default_factory=list)
    unread_blockers: list[str] = field(default_factory=list)  # prose that names no ticket


def read_body(body: str) -> BodyFields:
    text = _WITHOUT_COLON.sub("Blocked by: ", _HTML_COMMENT.sub("", body))
    # The leading line break lets a field on the first line count.
    entries = parse("\n" + text, _FIELDS).fields

    def values_of(key: str) -> list[str]:
        return [entry.value for entry in entries.get(key, []) if is_filled(entry.value)]

    found = BodyFields("\n".join(values_of("footprint")), "\n".join(values_of("owner_intent")))
    for value in values_of("blocked_by"):
        if not _NOTHING.match(value):
            names = _names_in(value)
            found.blockers += names
            if not names:
                found.unread_blockers.append(value)
        elif re.search(r"[0-9]", value):  # Such as "No. 12", or "none of #3 works yet".
            found.unread_blockers.append(value)
    return found


def _names_in(value: str) -> list[str]:
    """Return the tickets that a list names: each `#12` or issue's URL, and each key that starts an item."""
    names = [github.name_of(reference) for reference in github.REFERENCE.finditer(value)]
    for item in list_entries(_AND.sub(", ", value)):
        if github.REFERENCE.search(item):
            continue
        words = _KEY.findall(item)
        if len(words) == 1:
            names += words
        elif words and re.search(r"[0-9]", words[0]):
            names.append(words[0])
            names += [word for word in words[1:] if _is_like(word, words[0])]
    return names


def _is_like(word: str, key: str) -> bool:
    """Return whether a word is another key of the same project, as `T-2` is beside `T-1`."""
    project, dash, _ = key.rpartition("-")
    return bool(dash) and word.startswith(project + dash)
