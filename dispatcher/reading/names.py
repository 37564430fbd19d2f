"""Comparing, suggesting and quoting names."""

from collections.abc import Iterable
from difflib import get_close_matches

_SEPARATORS = str.maketrans("", "", "-_ \t\xa0")


def fold(name: str) -> str:
    """Return a field's name as it is compared: in lower case, without `-`, `_` and spaces."""
    return name.lower().translate(_SEPARATORS)


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """Return `; did you mean 'x'?`, or nothing when no choice is close."""
    close = get_close_matches(word[:100], list(choices), n=1)
    return f"; did you mean {close[0]!r}?" if close else ""


def hint(word: str, choices: Iterable[str]) -> str:
    """Return the end of a message that names the closest choice, or else all of them."""
    choices = list(choices)
    return did_you_mean(word.lower(), choices) or f"; use one of {', '.join(choices)}"


def quoted(value: str) -> str:
    """Quote a user's value for a one-line message: short, with control characters spelled out."""
    if len(value) > 120:
        value = value[:117] + "..."
    return repr(value)
