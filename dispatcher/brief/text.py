"""The canonical form of any text that is sent, be it a brief or a follow-up."""

import re
from collections.abc import Sequence

from dispatcher.brief.fields import known_fields
from dispatcher.brief.parse import parse
from dispatcher.model.claim import Claim
from dispatcher.reading.files import with_lf

_INVISIBLE = re.compile("[\ufeff\xad\u200b\u2060]")
# Controls act as keys in a terminal, bidi controls make text read differently from what it says, and a
# lone surrogate has no UTF-8.
UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def normalise(text: str) -> str:
    """LF; no BOM, soft hyphens or zero-width spaces; no blank lines at either end."""
    return normalise_with_offset(text)[0]


def normalise_with_offset(text: str) -> tuple[str, int]:
    """Also says how many lines were dropped from the top."""
    lines = _INVISIBLE.sub("", with_lf(text)).split("\n")
    filled = [number for number, line in enumerate(lines) if line.strip()]
    return ("\n".join(lines[filled[0] : filled[-1] + 1]), filled[0]) if filled else ("", 0)


def spell_out(text: str) -> str:
    """Unsafe characters as harmless text, such as `<U+001B>`."""
    return UNSAFE.sub(lambda match: f"<U+{ord(match[0]):04X}>", text)


def dispatch_ids(text: str) -> set[str]:
    """The `Dispatch-Id` values outside code and quotations."""
    # The leading line break lets a field on the first line count, whatever that line starts with.
    entries = parse("\n" + text, known_fields()).fields.get("dispatch_id", [])
    return {entry.value for entry in entries if entry.value}


def with_owned_elsewhere(text: str, others: Sequence[Claim]) -> str:
    owned = [f"{', '.join(other.footprint)} ({other.id})" for other in others if other.footprint]
    return f"{text}\n\nOwned elsewhere: {spell_out('; '.join(owned))}" if owned else text
