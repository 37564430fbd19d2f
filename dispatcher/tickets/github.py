"""How GitHub names an issue."""

import re
from collections.abc import Mapping
from typing import Any

from dispatcher.tickets import keys
from dispatcher.tickets.record import find_key, find_text

_URL = r"https?://[^/\s]+/(?P<url_repo>[\w.-]+/[\w.-]+)/(?:issues|pull)/"
_SHORT = r"(?<![\w./-])(?P<repo>[\w.-]+/[\w.-]+)?#"
REFERENCE = re.compile(rf"(?:{_URL}|{_SHORT})(?P<number>[0-9]{{1,10}})\b", re.ASCII)


def issue_of(values: Mapping[str, Any]) -> str:
    """Return a GitHub issue as `12`, or as `owner/repo#12` if it has its URL. Anything else is empty."""
    # Linear and others have a `number` too, but call the body a description.
    if find_key(values, keys.ID) != "number" or "description" in values:
        return ""
    number = find_text(values, keys.ID)
    if not re.fullmatch(r"[0-9]{1,10}", number):
        return ""
    url = find_text(values, keys.URL)
    if not url:
        return number
    reference = REFERENCE.fullmatch(url)
    if not reference or "/issues/" not in url:
        return ""
    return name_of(reference)


def name_of(reference: re.Match[str]) -> str:
    repo = reference["url_repo"] or reference["repo"]
    return f"{repo}#{reference['number']}" if repo else reference["number"]
