"""Comparing, suggesting and quoting names."""

from collections.abc import Iterable

_SEPARATORS = str.maketrans("", "", "-_ \t\xa0")


def fold(name: str) -> str:
    """Field names ignore case, `-`, `_` and spaces."""
    return name.lower().translate(_SEPARATORS)


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """`; did you mean 'x'?`, or nothing when no choice is close."""
    from difflib import get_close_matches  # only a mistake pays for this import

    close = get_close_matches(word[:100], list(choices), n=1)
    return f"; did you mean {close[0]!r}?" if close else ""


def hint(word: str, choices: Iterable[str]) -> str:
    """The closest choice, or else all of them."""
    choices = list(choices)
    return did_you_mean(word.lower(), choices) or f"; use one of {', '.join(choices)}"


def quoted(value: str) -> str:
    """A user's value for a one-line message: short, with control characters spelled out."""
    return repr(value if len(value) <= 120 else value[:117] + "...")
