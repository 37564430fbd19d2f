"""Reading an agent CLI's command line."""

from collections.abc import Sequence
from itertools import zip_longest


def values_of(args: Sequence[str], long: str, short: str = "") -> list[str]:
    """Return each value that an option was given, in any of its spellings."""
    values = []
    for word, following in zip_longest(args, args[1:], fillvalue=""):
        if word and word in (long, short):
            values.append(following)
        elif word.startswith(f"{long}="):
            values.append(word.removeprefix(f"{long}="))
        elif short and word.startswith(short):
            values.append(word.removeprefix(short).removeprefix("="))
    return values
