"""The canonical form of any text that is sent, be it a brief or a follow-up."""

import re
from collections.abc import Sequence

from dispatcher.model.claim import Claim
from dispatcher.reading.files import with_lf
from dispatcher.reading.names import fold

_INVISIBLE = re.compile("[\ufeff\xad\u200b\u2060]")
# Controls act as keys in a terminal, bidi controls make text read differently from what it says, and a
# lone surrogate has no UTF-8.
UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def normalise(text: str) -> str:
    """Return the text with LF endings, no invisible characters, and no blank lines at either end."""
    lines = _visible_lines(text)[blank_lines_at_top(text) :]
    while lines and not lines[-1].strip():
        lines.pop()
    return "\n".join(lines)


def blank_lines_at_top(text: str) -> int:
    """Return how many lines `normalise` drops above the first that has text. With none, that is 0."""
    for number, line in enumerate(_visible_lines(text)):
        if line.strip():
            return number
    return 0


def _visible_lines(text: str) -> list[str]:
    """Split text into lines, without any BOM, soft hyphen or zero-width space."""
    return _INVISIBLE.sub("", with_lf(text)).split("\n")


def spell_out(text: str) -> str:
    """Replace each unsafe character with harmless text, such as `<U+001B>`."""
    return UNSAFE.sub(lambda match: f"<U+{ord(match[0]):04X}>", text)


def dispatch_ids(text: str) -> set[str]:
    """Return the `Dispatch-Id` values outside code and quotations."""
    if fold("Dispatch-Id") not in fold(text):
        return set()  # As for most follow-ups, which start quicker without the parser.
    from dispatcher.brief.fields import known_fields
    from dispatcher.brief.parse import parse

    # The leading line break lets a field on the first line count, whatever that line starts with.
    entries = parse("\n" + text, known_fields()).fields.get("dispatch_id", [])
    return {entry.value for entry in entries if entry.value}


def with_owned_elsewhere(text: str, others: Sequence[Claim]) -> str:
    """Add a paragraph that tells the agent which files belong to other dispatches, if any do."""
    owned = []
    for other in others:
        if other.footprint:
            owned.append(f"{', '.join(other.footprint)} ({other.id})")
    if not owned:
        return text
    return f"{text}\n\nOwned elsewhere: {spell_out('; '.join(owned))}"
