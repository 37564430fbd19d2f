"""Naming many things in one message."""

from collections.abc import Sequence

_MOST_NAMED = 20


def listed(names: Sequence[str]) -> str:
    """Return the names with commas between them. Of a long list, the rest is only counted."""
    text = ", ".join(names[:_MOST_NAMED])
    if len(names) > _MOST_NAMED:
        text += f" and {len(names) - _MOST_NAMED} more"
    return text
