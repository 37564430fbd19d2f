"""Lengths of time as people write them: `90s`, `30m`, `2h`, `1h30m`, or bare seconds."""

import re

EXAMPLES = "90s, 30m or 2h"
_NUMBER = r"[0-9]{1,9}(?:\.[0-9]{1,3})?"
_DURATION = re.compile(
    rf"(?:(?P<hours>{_NUMBER}) ?(?:h|hours?) ?)?"
    rf"(?:(?P<minutes>{_NUMBER}) ?(?:m|mins?|minutes?) ?)?"
    rf"(?:(?P<seconds>{_NUMBER}) ?(?:s|secs?|seconds?)?)?"
)
_SECONDS_IN = {"hours": 3600, "minutes": 60, "seconds": 1}


def seconds_of(text: str) -> float | None:
    """Return the seconds that a text stands for, or None if it is no length of time above zero."""
    text = " ".join(text.lower().split())
    match = _DURATION.fullmatch(text)
    if not match:
        return None
    is_ambiguous = text[-1:].isdigit() and (match["hours"] or match["minutes"])  # As `1h30` is.
    total = sum(float(match[unit] or 0) * seconds for unit, seconds in _SECONDS_IN.items())
    return total if total and not is_ambiguous else None
