"""Moments in the past as people write them: `2h`, `3d`, `yesterday`, `2027-01-04` or `2027-01-04 09:30`."""

import re
from datetime import datetime, timedelta

from dispatcher.reading.durations import seconds_of

EXAMPLES = "2h, 3d, yesterday, 2027-01-04 or '2027-01-04 09:30'"
_DAYS_BACK = {"today": 0, "yesterday": 1}
_LONG_DURATION = re.compile(r"([0-9]{1,5}(?:\.[0-9]{1,3})?) ?(d|days?|w|weeks?)")
_SECONDS_IN = {"d": 24 * 3600, "w": 7 * 24 * 3600}


def moment_of(text: str, now: datetime) -> float | None:
    """Return the timestamp that a text stands for, or None if it is none. Times are local by default."""
    text = " ".join(text.lower().split())
    if text in _DAYS_BACK:
        midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
        return (midnight - timedelta(days=_DAYS_BACK[text])).timestamp()
    length = text.removesuffix(" ago")
    if match := _LONG_DURATION.fullmatch(length):
        return now.timestamp() - float(match[1]) * _SECONDS_IN[match[2][0]]
    # A bare number could as well be days, or a year.
    if length[-1:].isalpha() and (seconds := seconds_of(length)):
        return now.timestamp() - seconds
    try:
        return datetime.fromisoformat(text.upper()).timestamp()
    except (ValueError, OverflowError):
        return None
