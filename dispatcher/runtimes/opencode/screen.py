"""Reading opencode's draft, or its dialog, off the screen."""

import re

from dispatcher.model.dialogs import Dialog, DialogKind
from dispatcher.runtimes.opencode.panel import Panel
from dispatcher.runtimes.terminal import ENTER
from dispatcher.runtimes.values import View
from dispatcher.system.screen import Screen

_PLACEHOLDER = "Ask anything"  # Shown only while no conversation is open.
_COMPOSER_FOOT = "╹"
_SCROLLS_AT_ROWS = 6
_PERMISSION_TITLE = r"\s*△\s+(Permission|Always|Reject)"
_CHOICE = r"(?m)^\d+\. (?P<checkbox>\[.\] )?(?P<label>.*)"
_OWN_ANSWER = "Type your own answer"
_WINDOW_HEAD = r"(?P<title>\S+(?: \S+)*) {4,}esc(/enter)?(  |$)"


def view(screen: Screen) -> View:
    panel = Panel.of(screen)
    if dialog := dialog_in(panel) or _window(screen, panel):
        return View(dialog=dialog)
    rows = panel.draft_rows()
    if not rows:
        return View()

    # How far into its row the cursor stands.
    column = screen.cursor_x - panel.left if panel.has_cursor else 0
    if rows[0].startswith(_PLACEHOLDER) and column <= 0:
        return View("", blank=True)
    draft = "\n".join(rows)
    if not draft.strip():
        return View(draft + " " * column)
    return View(draft, scrolled=len(rows) >= _SCROLLS_AT_ROWS)


def dialog_in(panel: Panel) -> Dialog | None:
    """Return the request for permission, or the question, that stands in the composer's place."""
    if panel.draft_rows() or _COMPOSER_FOOT in panel.footer:
        return None
    *paragraphs, key_hints = re.split(r"\n\n+", "\n".join(panel.rows).strip("\n"))
    text = "\n\n".join(paragraphs)
    if re.match(_PERMISSION_TITLE, text):
        return _permission(text)
    if "dismiss" not in key_hints:
        return None
    if "⇆" in key_hints:  # There are several questions, and the first paragraph is their tabs.
        text = "\n\n".join(paragraphs[1:])
    return _question(text)


def _permission(text: str) -> Dialog:
    _title, _, body = text.partition("\n")
    request, _, _buttons = body.partition("Allow once")
    unindented = re.sub(r"\n\s+", "\n", request.strip())
    return Dialog(DialogKind.PERMISSION, unindented)


def _question(text: str) -> Dialog:
    question, first_number, listed = text.rpartition("\n\n1. ")
    if not first_number:
        confirm = ENTER if text.startswith("Review") else ""
        return Dialog(DialogKind.QUESTION, text, confirm=confirm)

    choices = list(re.finditer(_CHOICE, f"1. {listed}"))
    labels = [choice["label"] for choice in choices]
    _, _, own_answer = listed.partition(_OWN_ANSWER)
    return Dialog(
        DialogKind.QUESTION,
        text=" ".join(question.split()).removesuffix(" (select all that apply)"),
        options=[label for label in labels if not label.startswith(_OWN_ANSWER)],
        several=bool(choices[0]["checkbox"]),
        touched="✓" in listed or bool(own_answer.strip()),
    )


def _window(screen: Screen, panel: Panel) -> Dialog | None:
    """Return a window above the composer, such as the command palette. It takes the cursor away."""
    if panel.has_cursor:
        return None
    for row in screen.rows:
        if head := re.search(_WINDOW_HEAD, row):
            kind = DialogKind.LOGIN if "provider" in head["title"] else DialogKind.OTHER
            return Dialog(kind, head["title"])
    return None
