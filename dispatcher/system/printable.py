"""Text from briefs and agents is shown as text: nothing in it drives the terminal."""

import re

# Control characters but tab and line feed, bidi overrides, and lone surrogates.
_CONTROLS = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def escape_controls(text: str) -> str:
    """Return `text` with control characters and bidi overrides spelled out, as in `\\x1b`."""
    return re.sub(_CONTROLS, _spell_out, text.replace("\r\n", "\n"))


def _spell_out(found: re.Match[str]) -> str:
    return found[0].encode("unicode_escape").decode()
