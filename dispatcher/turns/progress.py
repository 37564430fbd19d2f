"""Folding the entries of an agent's record into a turn's progress. Nothing here looks at anything."""

from collections.abc import Callable
from dataclasses import dataclass

from dispatcher.model.record_entries import Dropped, Ended, Entry, Paused, Prompt, Rejected, Reply
from dispatcher.model.turn import Progress
from dispatcher.runtimes.terminal import LOCAL_COMMANDS
from dispatcher.runtimes.values import Encoded
from dispatcher.turns.drafts import squash

_SAMPLE_LENGTH = 60


@dataclass
class Awaited:
    """Our text, until the record has its receipt."""

    text: Encoded
    arrived_whole: Callable[[Encoded, str], bool]
    just_submitted: bool  # We pressed Enter a moment ago.


def begins_another_turn(progress: Progress, entry: Entry) -> bool:
    """Whether someone typed a new prompt, or the agent went on by itself after an error or an interrupt."""
    if progress.awaits_receipt:
        return False
    if isinstance(entry, Prompt):
        return not entry.local
    return isinstance(entry, Reply) and progress.went_wrong and not progress.sealed


def take_before_receipt(progress: Progress, entry: Entry, awaited: Awaited, now: float) -> None:
    if isinstance(entry, Rejected):
        progress.heard_at = now
        _take_rejection(progress, entry, awaited.text)
    elif isinstance(entry, Prompt):
        progress.heard_at = now
        _take_prompt(progress, entry, awaited)


def _take_rejection(progress: Progress, rejection: Rejected, ours: Encoded) -> None:
    if not rejection.unknown_command:
        progress.rejected = True
        progress.fault = rejection.detail
    elif ours.command:
        progress.rejected = True
        progress.unknown_command = True
        progress.fault = f"{rejection.detail}; {ours.command_fix}"


def _take_prompt(progress: Progress, prompt: Prompt, awaited: Awaited) -> None:
    ours = awaited.text
    is_whole = awaited.arrived_whole(ours, prompt.text)
    # What follows our own Enter at once is ours, however the agent changed it: it must never be pasted again.
    follows_our_enter = awaited.just_submitted and not prompt.local
    if not (is_whole or follows_our_enter or _resembles(ours.expected, prompt.text)):
        return
    progress.received = True
    progress.local = ours.command in LOCAL_COMMANDS
    progress.fault = prompt.fault
    if not is_whole and not prompt.fault:
        progress.fault = _alteration(ours.expected, prompt.text)


def take_after_receipt(progress: Progress, entry: Entry, now: float) -> None:
    if progress.sealed:
        return
    if isinstance(entry, Dropped):
        progress.dropped = True
    elif isinstance(entry, Reply) and not progress.rejected:
        _reopen(progress, now)
        progress.replied = True
        progress.dropped = False
        progress.reply = entry.text or progress.reply
        progress.end = None
    elif isinstance(entry, Ended) and _is_end_of(progress, entry):
        _reopen(progress, now)
        progress.end = entry
    elif isinstance(entry, Paused):
        _reopen(progress, now)
        progress.end = None
        progress.resumes_at = entry.resumes_at


def _reopen(progress: Progress, now: float) -> None:
    progress.heard_at = now
    progress.verdict = None
    if progress.resumes_at:
        # The pause is over, and the turn must not pass for one that is still parked.
        progress.resumes_at = 0
        progress.verification = None


def _is_end_of(progress: Progress, end: Ended) -> bool:
    if progress.went_wrong:
        return False  # Some agents follow an error or an interrupt with their ordinary end.
    if end.local:
        return progress.local and progress.end is None
    return True


def _resembles(expected: str, recorded: str) -> bool:
    """Whether a prompt that is not our text is our text altered, and not a person's own."""
    expected = squash(expected) or expected.strip()
    recorded = squash(recorded) or recorded.strip()
    if len(recorded) > 1 and expected.startswith(recorded):
        return True
    starts = [0]
    if len(expected) > _SAMPLE_LENGTH:
        starts += [len(expected) // 2, len(expected) - _SAMPLE_LENGTH]
    return any(expected[start : start + _SAMPLE_LENGTH] in recorded for start in starts)


def _alteration(expected: str, recorded: str) -> str:
    """Describe the first place at which two texts differ."""
    expected = expected.strip()
    recorded = recorded.strip()
    same = 0
    while same < min(len(expected), len(recorded)) and expected[same] == recorded[same]:
        same += 1
    around = slice(max(same - 15, 0), same + 30)
    return f"the text arrived altered: {recorded[around]!r} in place of {expected[around]!r}"
