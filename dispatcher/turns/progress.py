"""What the agent's record has said of one turn so far. It is stored, so each line is read once."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

from dispatcher.runtimes.base import (
    LOCAL_COMMANDS,
    Cursor,
    Dropped,
    Encoded,
    Ended,
    Event,
    Prompt,
    Rejected,
    Reply,
)
from dispatcher.store.ledger import State
from dispatcher.turns.agent_pane import Seat
from dispatcher.turns.drafts import squash

_SAMPLE = 60


class Progress(NamedTuple):
    cursor: Cursor
    heard_at: float = 0  # When we last found an event: proof too that the record is being written.
    taken: bool = False  # The text left the composer at our own Enter.
    received: bool = False
    local: bool = False
    fault: str = ""  # Why the turn failed at its delivery.
    rejected: bool = False  # No turn ran.
    unknown_command: bool = False
    replied: bool = False
    dropped: bool = False
    reply: str | None = None
    end: Ended | None = None
    sealed: bool = False  # We ended it ourselves: nothing that the agent writes later is of this turn.
    verdict: tuple[str, str] | None = None  # The state and detail that the turn closed with.

    @classmethod
    def load(cls, stored: dict[str, Any]) -> "Progress":
        progress = cls(**stored)
        end, verdict = stored.get("end"), stored.get("verdict")
        return progress._replace(
            end=end and Ended(State(end[0]), *end[1:]), verdict=verdict and tuple(verdict)
        )

    @property
    def went_wrong(self) -> bool:
        return self.end is not None and self.end.state is not State.DONE

    def cut_short(self, detail: str) -> "Progress":
        return self._replace(end=Ended(State.INTERRUPTED, detail), verdict=None, sealed=True)

    @property
    def returned(self) -> bool:
        """Whether the agent no longer has the text: it says so, or was stopped before the model answered."""
        if self.dropped and not self.fault:
            return True
        interrupted = self.verdict is not None and self.verdict[0] == State.INTERRUPTED
        return interrupted and self.received and not self.replied and not self.end


class Successor(NamedTuple):
    """A later turn: typed into the pane, or begun by the agent itself after an error or an interrupt."""

    text: str
    progress: Progress
    typed_at: float = 0


def advance(
    seat: Seat, progress: Progress, text: Callable[[], str], just_submitted: bool = False
) -> tuple[Progress, Successor | None]:
    """Read on, up to the next turn if there is one."""
    awaited = None if progress.received or progress.rejected else seat.encode(text())
    for event, cursor in seat.runtime.read(seat.agent, progress.cursor, awaited):
        if event is not None:
            if awaited and not (progress.received or progress.rejected):
                progress = _before_receipt(seat, progress, event, awaited, just_submitted)
            elif isinstance(event, Prompt) and not event.local:
                return progress, Successor(event.text, Progress(cursor, time.time(), received=True), event.at)
            elif isinstance(event, Reply) and progress.went_wrong and not progress.sealed:
                return progress, Successor("", _after_receipt(Progress(cursor, received=True), event))
            else:
                progress = _after_receipt(progress, event)
        progress = progress._replace(cursor=cursor)
    if awaited and awaited.command == "/clear" and not progress.received:
        screen = seat.pane.look()
        if screen and seat.runtime.view(screen).blank:
            end = Ended(State.DONE, local=True)
            progress = progress._replace(heard_at=time.time(), received=True, local=True, end=end)
    return progress, None


def _before_receipt(
    seat: Seat, progress: Progress, event: Event, ours: Encoded, just_submitted: bool
) -> Progress:
    if not isinstance(event, Prompt | Rejected):
        return progress
    progress = progress._replace(heard_at=time.time())
    if isinstance(event, Rejected):
        if not event.unknown_command:
            return progress._replace(rejected=True, fault=event.detail)
        if not ours.command:
            return progress
        fault = f"{event.detail}; {seat.runtime.unknown_command_fix(ours.command)}"
        return progress._replace(rejected=True, unknown_command=True, fault=fault)
    whole = seat.runtime.arrived_whole(ours, event.text)
    # What follows our own Enter at once is ours, however the agent changed it: it must never be pasted again.
    if not (whole or (just_submitted and not event.local) or _resembles(ours, event.text)):
        return progress
    fault = event.fault or ("" if whole else _difference(ours.expected, event.text))
    return progress._replace(received=True, fault=fault, local=ours.command in LOCAL_COMMANDS)


def _after_receipt(progress: Progress, event: Event) -> Progress:
    if progress.sealed:
        return progress
    if isinstance(event, Dropped):
        return progress._replace(dropped=True)
    heard = progress._replace(heard_at=time.time(), verdict=None)
    if isinstance(event, Reply) and not progress.rejected:
        return heard._replace(replied=True, dropped=False, reply=event.text or progress.reply, end=None)
    if isinstance(event, Ended) and (not event.local or (progress.local and not progress.end)):
        # Some agents follow an error or an interrupt with their ordinary end.
        return progress if progress.went_wrong else heard._replace(end=event)
    return progress


def _resembles(ours: Encoded, recorded: str) -> bool:
    """Whether a prompt that is not our text is our text altered, and not a person's own."""
    expected, recorded = (squash(text) or text.strip() for text in (ours.expected, recorded))
    starts = (0, len(expected) // 2, len(expected) - _SAMPLE) if len(expected) > _SAMPLE else (0,)
    cut_short = len(recorded) > 1 and expected.startswith(recorded)
    return cut_short or any(expected[start : start + _SAMPLE] in recorded for start in starts)


def _difference(expected: str, recorded: str) -> str:
    expected, recorded = expected.strip(), recorded.strip()
    pairs = enumerate(zip(expected, recorded, strict=False))
    at = next((index for index, (ours, theirs) in pairs if ours != theirs), min(len(expected), len(recorded)))
    start = max(at - 15, 0)
    return (
        f"the text arrived altered: {recorded[start : at + 30]!r} in place of {expected[start : at + 30]!r}"
    )
