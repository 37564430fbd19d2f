"""A brief's settings: which agent it wants, and its limits.

Their names are common words. So in a text brief, a line whose value does not fit is prose.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from dispatcher.reading import amounts, durations

# The gate cannot ask the runtimes. A test holds this to their registry.
RUNTIMES = ("claude", "codex", "gemini", "opencode")
_EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
# Neither can start with a dash, so no agent takes one for an option.
_MODEL = re.compile(r"[A-Za-z0-9][\w.:/@+\[\]-]{0,199}", re.ASCII)
_EFFORT = re.compile(r"[A-Za-z][\w-]{0,39}", re.ASCII)


class Setting(NamedTuple):
    fits: Callable[[str], object]
    wanted: str  # What fits, for a message.


SETTINGS = {
    "runtime": Setting(lambda value: value.lower() in RUNTIMES, f"one of {', '.join(RUNTIMES)}"),
    "model": Setting(_MODEL.fullmatch, "a model's name alone, such as opus or openai/gpt-5"),
    "effort": Setting(_EFFORT.fullmatch, "one word, such as low or high"),
    "time_limit": Setting(durations.seconds_of, f"a length of time, as {durations.EXAMPLES}"),
    "token_budget": Setting(amounts.tokens_of, f"a number of tokens, as {amounts.EXAMPLES}"),
}
OF_THE_AGENT = ("runtime", "model", "effort")


class WantedAgent(NamedTuple):
    """What a brief says of its agent. Arguments and permissions are for a role alone to give."""

    runtime: str | None = None
    model: str | None = None
    effort: str | None = None


def is_prose(key: str, value: str) -> bool:
    """Return whether a `Name: value` line of a text brief only looks like a setting."""
    if key == "effort":
        return value not in _EFFORTS  # `Effort: small` is an estimate.
    return not SETTINGS[key].fits(value)
