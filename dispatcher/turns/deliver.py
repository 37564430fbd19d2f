"""Paste, submit, receipt: each done once, and only what is still missing."""

import contextlib
import time
from functools import partial

from dispatcher.model.errors import PaneNotReady
from dispatcher.runtimes.base import ENTER, LOCAL_COMMANDS, Cursor, Encoded, View, pasted
from dispatcher.store.ledger import Stage, State, Turn
from dispatcher.system.polling import poll
from dispatcher.turns import composer
from dispatcher.turns.agent_pane import Gone, InDialog, Seat
from dispatcher.turns.drafts import Holds, holds
from dispatcher.turns.observe import left_no_record
from dispatcher.turns.progress import Progress, advance
from dispatcher.turns.recorder import Tracker

RECEIPT_TIMEOUT_S = 20.0
# Compacting has no receipt until the model has summed the conversation up.
_LOCAL_RECEIPT_TIMEOUT_S = 300.0
_MOST_ENTERS = 3
_ENTER_TAKEN_S = 0.25


def make_way(seat: Seat, text: str, leftover: str | None = None) -> Cursor:
    """Check that the pane can take `text`, clear our `leftover` from it, and mark the record's end."""
    ours = seat.encode(leftover) if leftover else None

    def inspect() -> tuple[Cursor, View]:
        cursor = seat.runtime.mark(seat.agent)
        return cursor, composer.inspect(seat, cursor, ours, seat.encode(text))

    cursor, view = composer.when_ready(inspect, seat.runtime.false_busy_s, start_up=0)
    composer.empty(seat, cursor, view, ours)
    return cursor


def _whole(seat: Seat, cursor: Cursor, ours: Encoded) -> View | None:
    _, view, _ = seat.composer(cursor)
    return view if holds(view, ours) is Holds.WHOLE else None


def _may_submit(seat: Seat, cursor: Cursor, ours: Encoded, patience: float) -> bool:
    """Enter goes only to a composer that shows our whole text: anywhere else it could approve or quit."""
    drawn_by = time.monotonic() + composer.ECHO_S

    def shown() -> View | None:
        try:
            return _whole(seat, cursor, ours)
        except (Gone, InDialog):
            raise
        except PaneNotReady:
            # An agent may turn busy with no turn, as when it starts its tool servers. Our text waits.
            if time.monotonic() < drawn_by or holds(seat.runtime.view(seat.look()), ours) is Holds.WHOLE:
                return None
            raise

    with contextlib.suppress(PaneNotReady):
        if not poll(shown, max(patience, composer.ECHO_S)):
            return False
        guard = seat.runtime.paste_guard_s
        return not (guard and poll(lambda: not _whole(seat, cursor, ours), guard))
    return False


def clear_conversation(seat: Seat) -> None:
    """`/clear`, before a dispatch has a turn to record it in. Repeating it does no harm."""
    progress, ours = Progress(make_way(seat, "/clear", leftover="/clear")), seat.encode("/clear")

    def cleared() -> bool:
        nonlocal progress
        progress, _ = advance(seat, progress, lambda: "/clear")
        return progress.received and not progress.fault and progress.end is not None

    def answered(before: View) -> bool:
        if cleared():
            return True
        view = seat.runtime.view(seat.look())
        return view.enter_swallowed and view != before

    seat.pane.write(pasted(*ours.pieces))
    for _ in range(_MOST_ENTERS):
        if not _may_submit(seat, progress.cursor, ours, RECEIPT_TIMEOUT_S):
            break
        shown = seat.runtime.view(seat.look())
        seat.pane.write(ENTER)
        if not poll(partial(answered, shown), RECEIPT_TIMEOUT_S):
            break
        if cleared():
            return
    raise PaneNotReady(f"{seat} did not clear its conversation; see why with `{seat.pane.attach_command()}`")


class Delivery:
    """Of one turn whose intent is recorded. The caller holds the dispatch's lock."""

    def __init__(self, tracker: Tracker, turn: Turn, receipt_timeout: float | None = None) -> None:
        self.tracker, self.turn, self.seat = tracker, turn, tracker.seat
        self.ours: Encoded = self.seat.encode(tracker.text(turn))
        usual = _LOCAL_RECEIPT_TIMEOUT_S if self.ours.command in LOCAL_COMMANDS else RECEIPT_TIMEOUT_S
        self.timeout = usual if receipt_timeout is None else receipt_timeout
        self._submitted = False

    @property
    def cursor(self) -> Cursor:
        return Progress.load(self.turn.progress).cursor

    def paste(self) -> None:
        self._reach(Stage.PASTE)
        self.seat.pane.write(pasted(*self.ours.pieces))

    def _reach(self, stage: Stage) -> None:
        self.turn = self.tracker.ledger.update(self.turn, stage=stage, typed_at=time.time())

    def submit(self, hold_back: bool = False) -> None:
        if _may_submit(self.seat, self.cursor, self.ours, self.timeout) and not hold_back:
            self._reach(Stage.SUBMIT)
            self.seat.pane.write(ENTER)
            self._submitted = True

    def run(self, hold_back: bool = False) -> Turn:
        try:
            self.paste()
            self.submit(hold_back)
        finally:
            self.watch()
        return self.await_receipt()

    def finish(self) -> Turn:
        self.watch()
        return self.await_receipt()

    def watch(self, after: int | None = None) -> None:
        self.turn = self.tracker.ensure_watcher(self.turn, after)

    def await_receipt(self) -> Turn:
        """The turn, stalled if no receipt came in time. One that arrived wrongly is stopped."""
        swallowed: list[View] = []
        next_look = time.monotonic() + _ENTER_TAKEN_S

        def received() -> bool:
            nonlocal next_look
            if not self.tracker.is_due(longest=0.2):
                return False
            if self._has_receipt():
                return True
            if time.monotonic() > next_look and not self.tracker.seen.progress.taken:
                with contextlib.suppress(PaneNotReady):
                    self._follow_enter(swallowed)
                next_look = time.monotonic() + _ENTER_TAKEN_S
            return False

        if not (self._submitted and poll(received, self.timeout, longest_pause=0.01)):
            self._has_receipt(announce_stall=True)
        progress = self.tracker.seen.progress
        if progress.received and progress.fault:
            with contextlib.suppress(PaneNotReady):
                composer.stop(self.seat, progress.cursor)
        return self.turn

    def _follow_enter(self, swallowed: list[View]) -> None:
        """See what became of our Enter: repeat it if the agent says it was swallowed, or note it as taken."""
        view = self.seat.runtime.view(self.seat.look())
        found = holds(view, self.ours)
        just_now = time.time() - self.turn.typed_at < self.seat.runtime.record_lag_s
        if found is Holds.NOTHING and view.draft is not None and just_now and self.turn.stage is Stage.SUBMIT:
            self.tracker.amend(lambda progress: progress._replace(taken=True))
        elif found is Holds.WHOLE and view.enter_swallowed and view not in swallowed:
            swallowed.append(view)
            if len(swallowed) < _MOST_ENTERS:
                self.submit()

    def _has_receipt(self, announce_stall: bool = False) -> bool:
        number, self.turn = self.turn.number, self.tracker.refresh(announce_stall)
        return self.turn.state is not State.STALLED or self.turn.number != number

    def redo(self) -> None:
        """Type what is missing of a stalled turn, if that can be told. See "Exactly once" in the docs."""
        if self.turn.stage is Stage.INTENT:
            cursor = make_way(self.seat, self.tracker.text(self.turn))
            with self.tracker.recording():
                self.turn = self.tracker.ledger.update(self.turn, progress=Progress(cursor)._asdict())
        elif self.tracker.seen.underway and self._receipt_comes(self.timeout):
            return
        else:
            missing = self._missing()
            if missing is None:
                return
            if missing is Holds.WHOLE:
                self.submit()
                return
            composer.empty(
                self.seat, self.cursor, composer.inspect(self.seat, self.cursor, self.ours), self.ours
            )
        self.paste()
        self.submit()

    def _receipt_comes(self, patience: float) -> bool:
        """Wait while one may be on its way. True too if it still may: then nothing must be typed."""

        def decided() -> bool:
            return self._has_receipt() or not self.tracker.seen.underway

        return not poll(decided, max(patience, self.seat.runtime.record_lag_s + 0.5)) or self._has_receipt()

    def _missing(self) -> Holds | None:
        """What the composer holds of our text, once that is certain; None to type nothing."""
        found = holds(composer.inspect(self.seat, self.cursor, self.ours), self.ours)
        unread_enter = self.turn.stage is Stage.SUBMIT and self.seat.runtime.enters_pile_up
        if found is Holds.WHOLE and not unread_enter:
            return found
        try:
            # A slow agent, with our paste still unread, looks just like a cleared composer.
            if not composer.echoes(self.seat, self.cursor, min(max(self.timeout, 1), composer.ECHO_S)):
                return None
            # Someone may have pressed Enter a moment ago, and the record trails.
            if poll(
                lambda: self._has_receipt() or _whole(self.seat, self.cursor, self.ours),
                self.seat.runtime.record_lag_s,
            ):
                return None if self._has_receipt() else Holds.WHOLE
            found = holds(composer.inspect(self.seat, self.cursor, self.ours), self.ours)
        except PaneNotReady:
            self._submitted = True
            return None
        silent = left_no_record(self.turn, self.tracker.seen.progress, self.seat.activity(self.cursor))
        return None if silent or self.tracker.seen.underway or self._has_receipt() else found
