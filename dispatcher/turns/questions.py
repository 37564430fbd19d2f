"""Typing the answer to a question, and only while that very question is on screen."""

from collections.abc import Sequence
from typing import NamedTuple

from dispatcher.model.dialogs import Dialog
from dispatcher.model.errors import PaneNotReady
from dispatcher.system.polling import changes, poll
from dispatcher.turns.composer import ECHO_S
from dispatcher.turns.recorder import TurnRecorder

_OPENING_S = 0.4
_REDRAW_S = 0.15


class _Sight(NamedTuple):
    """What a key must change."""

    since: float
    drawn: object  # The dialog's choices if the runtime tells how they are drawn, and else the whole screen.


def reply_to(recorder: TurnRecorder, dialog: Dialog, keys: Sequence[str]) -> None:
    """Answer a question, and confirm the answer if the agent then asks for that."""
    _answer(recorder, dialog, keys)
    following = recorder.outcome.dialog
    if following and following.confirm:
        _answer(recorder, following, [following.confirm])


def _answer(recorder: TurnRecorder, dialog: Dialog, keys: Sequence[str]) -> None:
    """Type the keys, and wait until the dialog has gone."""
    opened_at = recorder.outcome.dialog_since

    def is_open() -> bool:
        recorder.record()
        now = recorder.outcome
        return now.dialog is not None and now.dialog.text == dialog.text and now.dialog_since == opened_at

    def stays_gone() -> bool:
        # For a moment the screen may show neither this question nor the next.
        return not poll(is_open, _REDRAW_S)

    _type(recorder, dialog, keys)
    if not poll(stays_gone, ECHO_S):
        raise PaneNotReady(f"the question is still open; see `dispatch-ticket peek {recorder.marker.id}`")


def _type(recorder: TurnRecorder, dialog: Dialog, keys: Sequence[str]) -> None:
    agent = recorder.agent
    dispatch_id = recorder.marker.id
    # A dialog drops keys just after it opens, and an Enter after a dropped paste picks the first option.
    poll(lambda: _sight(recorder, dialog) is None, _OPENING_S)
    for key in keys:
        agent.check_listening()
        # At the next dialog, the same key might approve a tool.
        before = _sight(recorder, dialog)
        if before is None:
            raise PaneNotReady(
                f"the question is no longer on screen; see `dispatch-ticket status {dispatch_id}`"
            )
        agent.pane.write(key)
        if not changes(lambda: _sight(recorder, dialog), before, ECHO_S):
            raise PaneNotReady(f"{agent} did not take the answer; see `dispatch-ticket peek {dispatch_id}`")


def _sight(recorder: TurnRecorder, dialog: Dialog) -> _Sight | None:
    """Return how the dialog looks now, or None if it is not on screen."""
    cursor = recorder.cursor(recorder.record())
    screen = recorder.agent.whole_frame()
    activity = recorder.agent.activity(cursor, screen)
    shown = activity.dialog
    if not shown or shown.kind is not dialog.kind or shown.text != dialog.text:
        return None
    return _Sight(activity.since, shown.drawn or screen.fingerprint)
