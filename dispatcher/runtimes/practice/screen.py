"""The practice agent's screen: a rule, and below it the composer."""

from dispatcher.runtimes.values import View
from dispatcher.system.screen import Screen

RULE = "-- composer --"
PROMPT = "> "
_LONGEST_SHOWN = 60


def drawn(paste: str) -> str:
    """Return a paste as the composer shows it."""
    if len(paste) <= _LONGEST_SHOWN and paste.isprintable():
        return paste
    return f"[{len(paste)} characters pasted]"


def view(screen: Screen) -> View:
    rows = screen.rows[: screen.cursor_y + 1]
    if RULE not in rows:
        return View()
    composer = "".join(rows[rows.index(RULE) + 1 :])
    spaces = " " * (screen.cursor_x - len(PROMPT))
    return View(composer[len(PROMPT) :] or spaces)
