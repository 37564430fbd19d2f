"""Paste, submit, receipt: each done once, and only what is still missing."""

import contextlib
import time

from dispatcher.model.errors import PaneNotReady
from dispatcher.model.states import Stage, State
from dispatcher.model.turn import Progress, Turn
from dispatcher.runtimes.protocol import Cursor
from dispatcher.runtimes.terminal import LOCAL_COMMANDS, pasted
from dispatcher.runtimes.values import View
from dispatcher.store import codec
from dispatcher.system.polling import poll
from dispatcher.turns import composer
from dispatcher.turns.drafts import Holds, holds
from dispatcher.turns.recorder import TurnRecorder
from dispatcher.turns.step import left_no_record
from dispatcher.turns.stop import stop
from dispatcher.turns.submit import MOST_ENTERS, RECEIPT_TIMEOUT_S, may_submit, shows_whole

# Compacting has no receipt until the model has summed the conversation up.
_LOCAL_RECEIPT_TIMEOUT_S = 300.0
_ENTER_TAKEN_S = 0.25


class Delivery:
    """The typing of one turn whose intent is recorded. The caller holds the dispatch's lock."""

    def __init__(self, recorder: TurnRecorder, turn: Turn, receipt_timeout: float | None = None) -> None:
        self.recorder = recorder
        self.turn = turn
        self._agent = recorder.agent
        self._text = recorder.text(turn)
        self._ours = self._agent.encode(self._text)
        if receipt_timeout is None:
            is_local = self._ours.command in LOCAL_COMMANDS
            receipt_timeout = _LOCAL_RECEIPT_TIMEOUT_S if is_local else RECEIPT_TIMEOUT_S
        self._timeout = receipt_timeout
        self._expects_receipt = False
        self._swallowed_at: list[View] = []  # The composer, each time that it swallowed an Enter.

    @property
    def _cursor(self) -> Cursor:
        return self.recorder.cursor(self.turn)

    def paste(self) -> None:
        self._reach(Stage.PASTE)
        self._agent.pane.write(pasted(*self._ours.pieces))

    def submit(self, hold_back: bool = False) -> None:
        """Press Enter once the composer shows the whole text. With `hold_back`, only wait for that."""
        if may_submit(self._agent, self._cursor, self._ours, self._timeout) and not hold_back:
            self._reach(Stage.SUBMIT)
            self._agent.pane.write(self._ours.submit)
            self._expects_receipt = True

    def _reach(self, stage: Stage) -> None:
        def change(turn: Turn) -> None:
            turn.stage = stage
            turn.typed_at = time.time()

        self.turn = self.recorder.amend(self.turn.number, change)

    def await_receipt(self) -> None:
        """Wait until the record shows the text. A turn whose text arrived altered is stopped."""
        if not (self._expects_receipt and self._receipt_arrives()):
            self._has_receipt(announce_stall=True)
        progress = self.turn.progress
        if progress.received and progress.fault:
            with contextlib.suppress(PaneNotReady):
                stop(self._agent, self._cursor)

    def _receipt_arrives(self) -> bool:
        next_look = time.monotonic() + _ENTER_TAKEN_S

        def has_arrived() -> bool:
            nonlocal next_look
            if not self.recorder.news.is_due(longest_pause=0.2):
                return False
            if self._has_receipt():
                return True
            if time.monotonic() > next_look and not self.turn.progress.taken:
                with contextlib.suppress(PaneNotReady):
                    self._follow_enter()
                next_look = time.monotonic() + _ENTER_TAKEN_S
            return False

        return poll(has_arrived, self._timeout, longest_pause=0.01)

    def _has_receipt(self, announce_stall: bool = False) -> bool:
        number = self.turn.number
        self.turn = self.recorder.record(announce_stall)
        return self.turn.state is not State.STALLED or self.turn.number != number

    def _follow_enter(self) -> None:
        """See what became of our Enter: note that it was taken, or repeat it if the agent swallowed it."""
        view = self._agent.view()
        found = holds(view, self._ours)
        if found is Holds.NOTHING and view.draft is not None and self._was_just_submitted():
            self.turn = self.recorder.amend(self.turn.number, _note_taken)
        elif found is Holds.WHOLE and view.enter_swallowed and view not in self._swallowed_at:
            self._swallowed_at.append(view)
            if len(self._swallowed_at) < MOST_ENTERS:
                self.submit()

    def _was_just_submitted(self) -> bool:
        is_recent = time.time() - self.turn.typed_at < self._agent.record_lag_s
        return self.turn.stage is Stage.SUBMIT and is_recent

    def withdraw(self) -> None:
        """Take the text out of the composer again, if that can be done safely."""
        composer.withdraw(self._agent, self._cursor, self._ours)

    def redo(self) -> None:
        """Type what is missing of a stalled turn, if that can be told. See "Exactly once" in the docs."""
        if self.turn.stage is Stage.INTENT:
            self._start_afresh()
            return
        if self.recorder.outcome.underway and self._receipt_may_come():
            return
        found = self._what_is_in_the_composer()
        if found is None:
            return
        if found is not Holds.WHOLE:
            view = composer.inspect(self._agent, self._cursor, self._ours)
            composer.empty(self._agent, self._cursor, view, self._ours)
            self.paste()
        self.submit()

    def _start_afresh(self) -> None:
        cursor = composer.prepare_composer(self._agent, self._text)

        def change(turn: Turn) -> None:
            cursor.meter = self.recorder.cursor(turn).meter
            turn.cursor = codec.encode(cursor)
            turn.progress = Progress(usage=turn.progress.usage)

        self.turn = self.recorder.amend(self.turn.number, change)
        self.paste()
        self.submit()

    def _receipt_may_come(self) -> bool:
        """Wait while a receipt may be on its way. Returns whether it has come, or still may."""

        def is_decided() -> bool:
            return self._has_receipt() or not self.recorder.outcome.underway

        patience = max(self._timeout, self._agent.record_lag_s + 0.5)
        return not poll(is_decided, patience) or self._has_receipt()

    def _what_is_in_the_composer(self) -> Holds | None:
        """Return what the composer holds of our text, once that is certain. None means: type nothing."""
        found = self._inspect()
        enter_may_be_unread = self.turn.stage is Stage.SUBMIT and self._agent.runtime.quirks.enters_pile_up
        if found is Holds.WHOLE and not enter_may_be_unread:
            return found
        try:
            return self._once_the_agent_has_caught_up()
        except PaneNotReady:
            self._expects_receipt = True  # It has just turned busy, as our text would make it.
            return None

    def _once_the_agent_has_caught_up(self) -> Holds | None:
        # A slow agent, with our paste still unread, looks just like a cleared composer.
        patience = min(max(self._timeout, 1), composer.ECHO_S)
        if not composer.echoes(self._agent, self._cursor, patience):
            return None

        # Someone may have pressed Enter a moment ago, and the record trails.
        def has_turned_up() -> bool:
            return self._has_receipt() or shows_whole(self._agent, self._cursor, self._ours)

        if poll(has_turned_up, self._agent.record_lag_s):
            return None if self._has_receipt() else Holds.WHOLE
        found = self._inspect()
        ran_in_silence = left_no_record(self.turn, self._agent.activity(self._cursor))
        if ran_in_silence or self.recorder.outcome.underway or self._has_receipt():
            return None
        return found

    def _inspect(self) -> Holds:
        return holds(composer.inspect(self._agent, self._cursor, self._ours), self._ours)


def _note_taken(turn: Turn) -> None:
    turn.progress.taken = True
