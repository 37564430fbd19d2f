"""Gemini CLI's dialogs. Each is a box that is the last thing on the screen."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from dispatcher.model.dialogs import Dialog, DialogKind
from dispatcher.runtimes.gemini.cursor import Question
from dispatcher.runtimes.terminal import ENTER

_BORDERS = "│╭╮╰╯─▲▼█▀▄ "
_MOST_ROWS_BELOW_BOX = 2
_HIGHLIGHTED = r"●( +\d+\.| +Done)"
_CHOICE = r"(?:● +)?\d+\. +(?P<checkbox>\[.\] )?(?P<label>.*)"
_KEY_HINT = r"(?i)\b(esc|enter) to "
_REVIEW = "Review your answers"
_USAGE_LIMIT = "Usage limit reached for "
_TRUST_ALL_WORKTREES = r"Trust parent folder \(.*\.worktrees\)"
_COMPARED_LETTERS = 200


@dataclass
class _Box:
    text: str
    options: list[str]
    checkboxes: list[str]
    highlighted: str | None  # The line of the choice that Enter would take.


def read_dialog(rows: Sequence[str]) -> Dialog | None:
    """Return the dialog that a screen's rows show, if any."""
    lines = _lines_of_last_box(rows)
    box = _parse(lines)
    has_key_hint = re.search(_KEY_HINT, " ".join(lines[-3:]))
    if box.highlighted is None and not has_key_hint:
        return None
    words = " ".join(box.text.split())
    if words.startswith("Answer Questions"):
        return _question(box, words)
    if words.startswith(_USAGE_LIMIT):
        return Dialog(DialogKind.OTHER, box.text, box.options, is_usage_limit=True)
    return Dialog(_kind(words, box.options), box.text, box.options, hint=_trust_hint(box.options))


def _trust_hint(options: Sequence[str]) -> str:
    """Advise trusting the parent folder, but only one that holds nothing but a repository's worktrees."""
    if any(re.fullmatch(_TRUST_ALL_WORKTREES, option) for option in options):
        return 'choose "Trust parent folder", and no later worktree of this repository will ask'
    return ""


def as_asked(drawn: Dialog, questions: Sequence[Question]) -> Dialog:
    """Return a question in the transcript's words. The screen wraps, scrolls and renders Markdown."""
    if drawn.kind is not DialogKind.QUESTION or drawn.confirm:
        return drawn
    asked = _question_shown(drawn.text, questions)
    if asked is None:
        # Without the true number of options, no key is sure to reach the right one.
        return replace(drawn, touched=True)
    return replace(drawn, text=asked.text, options=asked.options)


def _lines_of_last_box(rows: Sequence[str]) -> list[str]:
    """Return the lines of text in the box that ends the screen, or none if no box does."""
    filled = [row.strip() for row in rows if row.strip()]
    bottom = _last_match("╰", filled)
    if bottom is None or len(filled[bottom + 1 :]) > _MOST_ROWS_BELOW_BOX:
        return []
    top = _last_match("╭", filled[:bottom])
    start = 0 if top is None else top + 1
    lines = [row.strip(_BORDERS) for row in filled[start:bottom]]
    return [line for line in lines if line]


def _parse(lines: Sequence[str]) -> _Box:
    highlighted = _last_match(_HIGHLIGHTED, lines)
    if highlighted is None:
        return _Box("\n".join(lines), options=[], checkboxes=[], highlighted=None)
    # The text above the choices may hold a numbered list of its own.
    first = _last_match(r"(● +)?1\. ", lines[: highlighted + 1])
    if first is None:
        first = highlighted
    box = _Box("\n".join(lines[:first]), options=[], checkboxes=[], highlighted=lines[highlighted])
    for line in lines[first:]:
        choice = re.fullmatch(_CHOICE, line)
        if not choice:
            continue
        box.options.append(choice["label"])
        if choice["checkbox"]:
            box.checkboxes.append(choice["checkbox"])
    return box


def _last_match(pattern: str, lines: Sequence[str]) -> int | None:
    """Return the number of the last line that begins with a pattern."""
    for number in reversed(range(len(lines))):
        if re.match(pattern, lines[number]):
            return number
    return None


def _question(box: _Box, words: str) -> Dialog:
    if _REVIEW in words and box.highlighted is None:
        return Dialog(DialogKind.QUESTION, _REVIEW, confirm=ENTER)
    has_moved = box.highlighted is not None and not re.match(r"● +1\.", box.highlighted)
    touched = has_moved or "[x] " in box.checkboxes
    return Dialog(DialogKind.QUESTION, box.text, box.options, several=bool(box.checkboxes), touched=touched)


def _kind(words: str, options: Sequence[str]) -> DialogKind:
    if any(option.startswith("Allow") for option in options):
        return DialogKind.PERMISSION
    if words.startswith("Do you trust"):
        return DialogKind.TRUST
    if re.search(r"(?i)authenticat|sign in|API key", words):
        return DialogKind.LOGIN
    return DialogKind.OTHER


def _question_shown(drawn_text: str, questions: Sequence[Question]) -> Question | None:
    """Return the only question that was asked, or else the longest one that a dialog's text holds."""
    if len(questions) == 1:
        return questions[0]
    shown = _letters(drawn_text)
    matching = [asked for asked in questions if _letters(asked.text)[:_COMPARED_LETTERS] in shown]
    return max(matching, key=lambda asked: len(asked.text), default=None)


def _letters(text: str) -> str:
    return re.sub(r"\W|_", "", text)
