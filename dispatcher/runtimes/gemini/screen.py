"""Gemini CLI's screen: the composer, and the status rows above it."""

import re
from collections.abc import Sequence

from dispatcher.runtimes.gemini.dialogs import read_dialog
from dispatcher.runtimes.values import View
from dispatcher.system.screen import Screen

# The columns before the composer's text. On its first row they hold one of the prompts.
_MARGIN = 3
_PROMPTS = (" >", " *")
_PLACEHOLDERS = ("  Type your m", "  Press 'Esc'", "  Press 'i' f")
_MOST_COMPOSER_ROWS = 10
_STATUS_ROWS = 7
# From the second on, collapsed pastes of one size are numbered.
_PASTE_NUMBER = r"(?<=lines|chars) #\d+\]"


def view(screen: Screen) -> View:
    top = composer_top(screen)
    if top is None:
        return View(dialog=read_dialog(screen.rows))
    if _shows_placeholder(screen, top):
        return View("")
    # For a moment after a paste every command may be suggested, and Enter would run the first.
    if any(row.startswith(" (0/") for row in screen.rows[screen.cursor_y :]):
        return View()
    bottom = _composer_bottom(screen, top)
    lines = [row[_MARGIN:] for row in screen.rows[top : bottom + 1]]
    draft = "\n".join(lines)
    if not draft.strip():
        return View(draft + " " * (screen.cursor_x - _MARGIN))
    return View(
        re.sub(_PASTE_NUMBER, "]", draft),
        scrolled=len(lines) >= _MOST_COMPOSER_ROWS,
        enter_swallowed=not lines[-1],
    )


def composer_top(screen: Screen) -> int | None:
    """Return the composer's first row. Past prompts look the same, but only the composer has the cursor."""
    if screen.cursor_x < _MARGIN:
        return None
    rows_to_cursor = screen.rows[: screen.cursor_y + 1]
    for number in reversed(range(len(rows_to_cursor))):
        margin = rows_to_cursor[number][:_MARGIN].rstrip()
        if not margin:
            continue
        if margin in _PROMPTS and screen.cursor_y - number < _MOST_COMPOSER_ROWS:
            return number
        return None
    return None


def status_text(screen: Screen) -> str:
    """Return the rows from the spinner's down to the composer, or "" if there is no composer."""
    top = composer_top(screen)
    if top is None:
        return ""
    return "\n".join(screen.rows[max(top - _STATUS_ROWS, 0) : top])


def _shows_placeholder(screen: Screen, top: int) -> bool:
    is_at_start = screen.cursor_x == _MARGIN and screen.cursor_y == top
    return is_at_start and screen.rows[top][_MARGIN:].startswith(_PLACEHOLDERS)


def _composer_bottom(screen: Screen, top: int) -> int:
    """Return the composer's last row that holds text or the cursor."""
    bottom = screen.cursor_y
    limit = min(top + _MOST_COMPOSER_ROWS, len(screen.rows))
    for number in range(screen.cursor_y + 1, limit):
        if _begins_footer(screen.rows, number):
            break
        if screen.rows[number]:
            bottom = number
    return bottom


def _begins_footer(rows: Sequence[str], number: int) -> bool:
    if rows[number][:_MARGIN].strip():
        return True
    # In Vim mode the footer's first row is indented too, above the name of the mode.
    return number + 1 < len(rows) and rows[number + 1].startswith(" [")
