"""Knowing our own text in the database, which keeps a command only as its template expanded it."""

import re

from dispatcher.model.record_entries import Prompt
from dispatcher.runtimes.terminal import LOCAL_COMMANDS, arguments_of
from dispatcher.runtimes.values import Encoded

_SAMPLE_LENGTH = 60
# What a template with `$1` or `$2` may drop from its arguments.
_DROPPED = r"""[\s'"$]+"""


def as_ours(recorded: str, ours: Encoded) -> Prompt | None:
    """Return the prompt as we wrote it, if `recorded` holds our text. Its `fault` says what went wrong."""
    recorded = recorded.strip()
    is_as_typed = recorded == ours.pieces[0].strip()
    if ours.command is None:
        if is_as_typed:
            return Prompt(ours.expected)
        return Prompt(recorded) if _shares_a_sample(ours.expected, recorded) else None

    if is_as_typed:
        return Prompt(ours.expected, f"{ours.command} went to the model as plain text; {ours.command_fix}")
    if ours.command in LOCAL_COMMANDS:
        return None
    arguments = arguments_of(ours.expected).strip()
    if arguments in recorded:
        return Prompt(ours.expected)
    if _flattened(arguments) in _flattened(recorded) or _shares_a_sample(arguments, recorded):
        fault = (
            f"the template of {ours.command} flattened or rewrote the text; put $ARGUMENTS in it, "
            "in place of any $1 or $2, and restart opencode"
        )
        return Prompt(ours.expected, fault)
    return None


def _flattened(text: str) -> str:
    return re.sub(_DROPPED, "", text)


def _shares_a_sample(sent: str, recorded: str) -> bool:
    """Whether the start, the middle or the end of what was sent is in the record. A short text is not."""
    sent = _flattened(sent)
    if len(sent) < _SAMPLE_LENGTH:
        return False
    recorded = _flattened(recorded)
    last_start = len(sent) - _SAMPLE_LENGTH
    middle = min(len(sent) // 2, last_start)
    return any(sent[start : start + _SAMPLE_LENGTH] in recorded for start in (0, middle, last_start))
