"""Text from briefs and agents is shown as text: nothing in it drives the terminal."""

import re

_ACTIVE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def inert(text: str) -> str:
    """`text` with control characters and bidi overrides spelled out."""
    return re.sub(_ACTIVE, lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))
