"""Claude Code's screen: a composer between two rules, or a dialog below one."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from dispatcher.model.dialogs import Dialog, DialogKind
from dispatcher.runtimes.values import View
from dispatcher.system.screen import Screen

_PROMPT = "❯\xa0"
_MARGIN = len(_PROMPT)
_PLACEHOLDER = r'Try ".*["…]|Send a message to try again'
_TRUNCATED = r"\[\.\.\.Truncated\s+text[^\]]*\]"
LIST_OF_SESSIONS = "has left the conversation for its list of sessions: open the conversation again"
_SCREEN_READER = (
    "is in screen reader mode (`axScreenReader`, CLAUDE_AX_SCREEN_READER or --ax-screen-reader), "
    "whose screen cannot be read: leave out --pane, or restart it with CLAUDE_AX_SCREEN_READER=0"
)


class _Choice(NamedTuple):
    """A numbered line of a dialog."""

    row: int
    number: str
    label: str
    has_pointer: bool
    box: str | None  # What is in its check box, if it has one.


def view(screen: Screen) -> View:
    rows = screen.rows
    rules = [number for number, row in enumerate(rows) if row.startswith("─") and row.endswith("─")]
    if obstacle := _obstacle(screen, rules):
        return View(obstacle=obstacle)
    top = max((number for number in rules if number < screen.cursor_y), default=None)
    bottom = min((number for number in rules if number > screen.cursor_y), default=None)
    if bottom is None:
        return View(dialog=_dialog(screen))
    if top is None:
        return _view_without_top_rule(screen, bottom)
    if "↑" in rows[top] or rows[top + 1].startswith(_PROMPT):
        return _composer(screen, top, bottom)
    return View(dialog=_dialog(screen))


def _obstacle(screen: Screen, rules: Sequence[int]) -> str:
    """Return what shows in place of the conversation's composer, if it is known, and the next step."""
    row = screen.rows[screen.cursor_y] if screen.cursor_y < len(screen.rows) else ""
    if row.startswith("❯ describe a task for a new session"):
        return LIST_OF_SESSIONS
    if not rules and re.match(r"\$(\s|$)", row):
        return _SCREEN_READER
    return ""


def unsaved_transcript_notice(screen: Screen) -> str | None:
    """Return the notice below the composer that says why no transcript is being written."""
    below = screen.rows[screen.cursor_y + 1 :]
    return next((row.strip(" ⚠") for row in below if "⚠ Transcript saving is off" in row), None)


def ctrl_c_would_quit(screen: Screen) -> bool:
    """Whether the hint shows under which a Ctrl-C quits, even with a draft in the composer."""
    below = "\n".join(screen.rows[screen.cursor_y + 1 :])
    return bool(re.search(r"(?i)ctrl.c again", below))


def shows_running_subagent(screen: Screen) -> bool:
    """Whether a subagent that has not been stopped is listed below the composer."""
    if view(screen).draft is None:
        return False
    below = screen.rows[screen.cursor_y + 1 :]
    return any(row.lstrip().startswith("◯") and " stopped · " not in row for row in below)


def _view_without_top_rule(screen: Screen, bottom: int) -> View:
    """Read a draft so tall that it has pushed the upper rule off screen, as the classic renderer allows."""
    rows = screen.rows[:bottom]
    margin_is_empty = not any(row[:_MARGIN].strip() for row in rows)
    if bottom == screen.cursor_y + 1 and margin_is_empty:
        return View("\n".join(row[_MARGIN:] for row in rows), scrolled=True)
    return View(dialog=_dialog(screen))


def _composer(screen: Screen, top: int, bottom: int) -> View:
    """Read the composer between the rules in rows `top` and `bottom`."""
    rows = screen.rows
    if _shows_placeholder(screen, top, bottom):
        return View("")
    draft = "\n".join(row[_MARGIN:] for row in rows[top + 1 : bottom])
    column = screen.cursor_x - _MARGIN
    if not draft.strip():
        return View(draft + " " * column)
    if screen.cursor_y == top + 1:
        draft = _without_argument_hint(draft, column)
    *hidden, draft = re.split(_TRUNCATED, draft)
    scrolled = bool(hidden) or "↑" in rows[top] or "↓" in rows[bottom]
    notices = " ".join(rows[max(top - 2, 0) :])
    enter_swallowed = bool(re.search(r"Removed \d+ invisible", notices))
    return View(draft, scrolled=scrolled, enter_swallowed=enter_swallowed)


def _shows_placeholder(screen: Screen, top: int, bottom: int) -> bool:
    """Whether all that stands in the composer is Claude Code's own suggestion."""
    if screen.cursor_x != _MARGIN or screen.cursor_y != top + 1:
        return False
    # Without colour nothing is dim, but these hints show only while the composer is empty.
    footer = " ".join(screen.rows[bottom + 1 :])
    if "? for shortcuts" in footer or "← for agents" in footer:
        return True
    first_line = screen.rows[top + 1][_MARGIN:]
    # The character under the cursor may be bright either way.
    bright = "".join(screen.bright_rows[top + 1 : bottom])[_MARGIN + 1 :]
    if len(first_line) > 1 and not bright.strip():
        return True
    return bool(re.fullmatch(_PLACEHOLDER, first_line))


def _without_argument_hint(draft: str, column: int) -> str:
    """Return a draft without the hint, such as `[name]`, that follows a command's cursor."""
    after_cursor = draft[column:].lstrip()
    if draft.startswith("/") and after_cursor.startswith(("<", "[")):
        return draft[:column]
    return draft


def _dialog(screen: Screen) -> Dialog | None:
    rows = _rows_below_last_rule(screen)
    pointer = _pointer_column(rows)
    if pointer is None and not re.search(r"(?i)esc to|enter to", " ".join(rows[-2:])):
        return None
    choices = _choices(rows, pointer or 0)
    text_ends = choices[0].row if choices else len(rows)
    text = "\n".join(row.strip(" │❯") for row in rows[:text_ends])
    dialog = Dialog(_kind_of(text), text, options=[choice.label for choice in choices])
    if choices:
        dialog.several = any(choice.box for choice in choices)
        dialog.touched = not choices[0].has_pointer or any(choice.box == "✔" for choice in choices)
        dialog.confirm = "1" if choices[0].label == "Submit answers" else ""
        dialog.drawn = "\n".join(rows[text_ends:])
    return dialog


def _rows_below_last_rule(screen: Screen) -> list[str]:
    """Return the rows in which a dialog would be, without the empty and the dashed ones."""
    rows: list[str] = []
    border = -1
    for row in screen.rows:
        if row.startswith(("───", "▔▔▔")):
            rows = []
            border = row.find("│")
            continue
        left = _left_of_panel(row, border)
        if left.strip(" ╌"):
            rows.append(left)
    return rows


def _left_of_panel(row: str, border: int) -> str:
    """Return a row without the panel of changed files, if a wide pane shows one from column `border`."""
    # A wide character fills two columns, so the border may come sooner in the text.
    found = row.rfind("│", 0, border + 1)
    return row[:found].rstrip() if found >= 0 else row


def _pointer_column(rows: Sequence[str]) -> int | None:
    for row in reversed(rows):
        if row.lstrip().startswith("❯ "):
            return row.index("❯")
    return None


def _choices(rows: Sequence[str], pointer_column: int) -> list[_Choice]:
    """Return the last list that is numbered from 1.

    Choices line up with the pointer. Numbered lines in the text or in a description do not.
    """
    pattern = " " * pointer_column + r"(?P<pointer>❯| ) (?P<number>\d+)\. (?:\[(?P<box>.)\] )?(?P<label>.*)"
    choices: list[_Choice] = []
    for at, row in enumerate(rows):
        found = re.fullmatch(pattern, row)
        if not found:
            continue
        choice = _Choice(at, found["number"], found["label"], found["pointer"] == "❯", found["box"])
        if choice.number == "1":
            choices = [choice]
        elif choices:
            choices.append(choice)
    return choices


def _kind_of(text: str) -> DialogKind:
    """Return a dialog's kind, for those that come before there is a status file to tell it."""
    if re.match(r"Trust\s+this", text):
        return DialogKind.TRUST
    if re.search(r"(?i)login method|sign in|API key", text):
        return DialogKind.LOGIN
    return DialogKind.OTHER
