"""Typing. Every key follows a look at the pane, and is followed by evidence that it was taken."""

import contextlib
import time
from collections.abc import Callable
from typing import TypeVar

from dispatcher.model.errors import PaneNotReady
from dispatcher.runtimes.base import BACKSPACE, Cursor, Encoded, View, pasted
from dispatcher.system.polling import changes, poll
from dispatcher.turns.agent_pane import Gone, Seat, Starting
from dispatcher.turns.drafts import Holds, holds

T = TypeVar("T")

ECHO_S = 3.0
_START_UP_GRACE_S = 10.0
_STOP_ATTEMPTS = 3
_WAKING_S = _KEY_READ_S = 0.5


def when_ready(attempt: Callable[[], T], seconds: float = 0, start_up: float = _START_UP_GRACE_S) -> T:
    """Repeat `attempt` while the pane is not ready, for `seconds`; or for `start_up` while it is starting."""
    started = time.monotonic()
    while True:
        try:
            return attempt()
        except Gone:
            raise
        except PaneNotReady as error:
            elapsed = time.monotonic() - started
            if elapsed >= (max(seconds, start_up) if isinstance(error, Starting) else seconds):
                raise
            time.sleep(min(max(elapsed / 10, 0.02), 0.2))


def draft_error(seat: Seat) -> PaneNotReady:
    return PaneNotReady(
        f"{seat} has someone's draft in its composer, which was left as it is; "
        f"send or clear it after `{seat.pane.attach_command()}`, then try again"
    )


def inspect(seat: Seat, cursor: Cursor, ours: Encoded | None = None, coming: Encoded | None = None) -> View:
    """Raise unless the pane can take a turn, such as `coming`. A draft of `ours` is no obstacle."""
    seat.check_listening()
    screen, view, draft = seat.composer(cursor)
    if draft.strip() and (not ours or holds(view, ours) is Holds.OTHER):
        raise draft_error(seat)
    if coming:
        seat.runtime.vet(seat.agent, coming, screen)
    return view


def press(seat: Seat, keys: str, patience: float = ECHO_S) -> bool:
    """Whether the screen answered to the keys."""
    before = seat.look().fingerprint
    seat.pane.write(keys)
    return changes(lambda: seat.look().fingerprint, before, patience)


def echoes(seat: Seat, cursor: Cursor, patience: float = ECHO_S) -> bool:
    """Proof that the agent has read all that it was sent: a space, harmless wherever it lands, shows up."""

    def place() -> tuple[object, ...]:
        screen, _, draft = seat.composer(cursor)
        return screen.cursor_x, draft

    before = place()
    seat.pane.write(pasted(" "))
    return changes(place, before, patience)


def empty(seat: Seat, cursor: Cursor, view: View, ours: Encoded | None) -> None:
    """Remove our own text, or bare spaces, from a composer that `inspect` has just passed."""
    deaf = PaneNotReady(f"{seat} is not reading its input; try again when it responds")
    # Clearing keys that pile up unread can quit an agent.
    if (view.draft or "").strip() and not echoes(seat, cursor):
        raise deaf
    stuck_at = time.monotonic() + 2 * ECHO_S
    while view.draft:
        screen, view, draft = seat.composer(cursor)
        if draft.strip() and not ours:
            raise draft_error(seat)
        keys = seat.runtime.clear_keys(screen) if draft.strip() else BACKSPACE * min(len(draft), 8)
        if keys:
            seat.pane.write(keys)
            if not changes(lambda: seat.composer(cursor)[1], view, ECHO_S):
                raise deaf
        elif time.monotonic() > stuck_at:
            raise deaf
        elif draft:
            time.sleep(0.02)


def withdraw(seat: Seat, cursor: Cursor, ours: Encoded) -> None:
    """Take our unsent text out of a pane that we are leaving, if that can be done safely."""
    with contextlib.suppress(PaneNotReady):
        empty(seat, cursor, inspect(seat, cursor, ours), ours)


def stop(seat: Seat, cursor: Cursor, stopping_background: Callable[[], None] = lambda: None) -> bool:
    """Interrupt the agent's turn, and its subagents; whether it has come to rest."""

    def at_rest() -> bool:
        return not seat.is_running(cursor)

    # A first Escape may only leave an editor's insert mode.
    for _ in range(_STOP_ATTEMPTS):
        if subagents := seat.runtime.stop_background_keys(seat.look()):
            seat.check_listening()
            stopping_background()
            for keys in subagents:
                press(seat, keys, _KEY_READ_S)
            # Told that they were stopped, the agent may begin another turn.
            poll(at_rest, seat.runtime.record_lag_s)
            poll(lambda: not at_rest(), _WAKING_S)
        for pressed, keys in enumerate(seat.runtime.interrupt_keys):
            if pressed:  # A spinner changes the screen too, so `press` is no proof.
                poll(lambda: seat.runtime.awaits_next_interrupt_key(seat.look()) or at_rest(), _KEY_READ_S)
            if at_rest():
                return True
            seat.check_listening()
            press(seat, keys, _KEY_READ_S)
        if poll(at_rest, seat.runtime.record_lag_s):
            return True
    return False
