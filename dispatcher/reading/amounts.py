"""Numbers of tokens as people write them: `200000`, `200,000`, `200k` or `1.5m`."""

import re

EXAMPLES = "200000, 200k or 1.5m"
_WHOLE = re.compile(r"[0-9]{1,12}|[0-9]{1,3}(?:[,_][0-9]{3}){1,3}")
_SHORT = re.compile(r"(?P<number>[0-9]{1,6}(?:\.[0-9]{1,3})?) ?(?P<unit>[km])")
_UNITS = {"k": 1000, "m": 1_000_000}


def tokens_of(text: str) -> int | None:
    """Return the number that a text stands for, or None if it is no number of tokens above zero."""
    text = text.lower().strip().removesuffix("tokens").strip()
    if _WHOLE.fullmatch(text):
        return int(re.sub(r"[,_]", "", text)) or None
    if short := _SHORT.fullmatch(text):
        return round(float(short["number"]) * _UNITS[short["unit"]]) or None
    return None
