"""Which of the agent's questions is up.

The screen tells which one it is. Its words come from the record: the screen wraps them, and other forms
look alike.
"""

import re

from dispatcher.model.dialogs import Dialog, DialogKind
from dispatcher.runtimes.codex.cursor import Question, RecordedTurn
from dispatcher.runtimes.codex.screen import RULE, composer_rows, status_notes
from dispatcher.system.screen import Screen

# The `Dialog.drawn` of an aside whose choices do not show.
FOLDED = "only counted, above the composer"
_FORM_HEADING = r"(?m)^(?:• Queued follow-up inputs|  Question \d+/\d+.*)$"


class Aside(Dialog):
    """A question that the agent works on past. It is withdrawn when the turn ends."""


def question_on(screen: Screen, turn: RecordedTurn) -> Dialog | None:
    """Return the question of a running turn that waits for an answer."""
    if composer_rows(screen):
        return _folded_aside(screen, turn)
    footer = " ".join(screen.tail(3).split())
    if "main prompt" in footer:
        return _open_form(screen, turn.asides, Aside)
    if re.search(r"enter to submit (answer|all)", footer):
        asked = []
        for questions in turn.open_calls.values():
            asked += questions
        return _open_form(screen, asked, Dialog)
    return None


def _folded_aside(screen: Screen, turn: RecordedTurn) -> Aside | None:
    """Return the first of the asides that a note above the composer counts."""
    count = re.search(r"\? (\d+) question", status_notes(screen))
    if not count or not turn.asides:
        return None
    unanswered = turn.asides[-int(count[1]) :]
    first = unanswered[0]
    return Aside(DialogKind.QUESTION, first.text, first.options, drawn=FOLDED)


def _open_form(screen: Screen, asked: list[Question], dialog_type: type[Dialog]) -> Dialog | None:
    """Return the one of `asked` that the form on screen shows."""
    form = re.split(_FORM_HEADING, "\n".join(screen.rows))[-1]
    shown = [question for question in asked if _unspaced(question.text) in _unspaced(form)]
    if not shown:
        return None
    # One question's words may be a part of another's.
    question = max(shown, key=lambda question: len(question.text))
    as_first_drawn = "› 1. " if question.options else "Type your answer"
    touched = RULE in form or as_first_drawn not in form
    return dialog_type(DialogKind.QUESTION, question.text, question.options, touched=touched)


def _unspaced(text: str) -> str:
    return "".join(text.split())
