"""What Claude Code is doing now: its status file says, and the screen shows any dialog."""

import time
from collections.abc import Callable, Sequence

from dispatcher.model.dialogs import Dialog, DialogKind
from dispatcher.runtimes.claude.cursor import ClaudeCursor, Question
from dispatcher.runtimes.claude.files import Status, read_status
from dispatcher.runtimes.claude.screen import view
from dispatcher.runtimes.values import Activity, Doing
from dispatcher.system.polling import poll
from dispatcher.system.screen import Screen

_DOING = {"idle": Doing.IDLE, "busy": Doing.BUSY, "waiting": Doing.WAITING, "shell": Doing.BACKGROUND}
_WAITING_FOR = {"input needed": DialogKind.QUESTION, "permission prompt": DialogKind.PERMISSION}
_DIALOG_DRAWN_S = 3
_STATUS_TRAILS_S = 0.3


def activity_of(cursor: ClaudeCursor, look: Callable[[], Screen]) -> Activity:
    status = read_status(cursor.status_file)
    if status.moved_to_job:
        return Activity(Doing.UNKNOWN)  # The job has yet to start.
    if cursor.has_untold_limit:
        return Activity(Doing.BUSY, status.since)  # It has yet to say whether it will wait.
    doing = _DOING.get(status.state, Doing.UNKNOWN)
    if doing is not Doing.WAITING:
        return Activity(doing, status.since)
    # When one question follows another at once, the status may never leave `waiting`.
    since = max(status.since, cursor.asked_at)
    # A dialog is held back while someone may still be typing, and the transcript trails.
    may_be_opening = time.time() - since < _DIALOG_DRAWN_S
    drawn = view(look()).dialog
    if drawn:
        dialog = _drawn_dialog(drawn, status, cursor, may_be_opening)
    else:
        dialog = _unseen_dialog(status, cursor, may_be_opening)
    if not dialog:
        return Activity(Doing.BUSY, since)
    dialog.kind = _WAITING_FOR.get(status.waiting_for, dialog.kind)
    return Activity(Doing.WAITING, since, dialog)


def _drawn_dialog(
    dialog: Dialog, status: Status, cursor: ClaudeCursor, may_be_opening: bool
) -> Dialog | None:
    """Return the dialog on screen. A question gets the transcript's words: the screen wraps and cuts them."""
    if _WAITING_FOR.get(status.waiting_for) is not DialogKind.QUESTION or dialog.confirm:
        return dialog
    if asked := _question_shown(dialog.text, cursor.questions):
        dialog.text = asked.question
        dialog.options = [option.label for option in asked.options]
        return dialog
    if may_be_opening:
        return None
    # The first line is a heading, and the last choice is the one for free text.
    _heading, _, question = dialog.text.partition("\n")
    dialog.text = question or dialog.text
    dialog.options = dialog.options[:-1]
    return dialog


def _unseen_dialog(status: Status, cursor: ClaudeCursor, may_be_opening: bool) -> Dialog | None:
    """Return a stand-in for a dialog that the status tells of and the screen does not show."""
    if may_be_opening:
        return None
    # One that has just been answered leaves the screen before the status says so.
    if poll(lambda: read_status(cursor.status_file) != status, _STATUS_TRAILS_S):
        return None
    return Dialog(DialogKind.OTHER, status.waiting_for or "a dialog", touched=True)


def _question_shown(text: str, questions: Sequence[Question]) -> Question | None:
    """Return the longest of the questions with which a dialog's text ends."""
    shown = _without_spaces(text)
    matching = [asked for asked in questions if shown.endswith(_without_spaces(asked.question))]
    return max(matching, key=lambda asked: len(asked.question), default=None)


def _without_spaces(text: str) -> str:
    return "".join(text.split())
