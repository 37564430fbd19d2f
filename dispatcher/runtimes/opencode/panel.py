"""Finding the panel on opencode's screen: the composer, or the dialog in its place."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from dispatcher.system.screen import Screen

_BORDER = "┃"
_MARGIN = 3  # The border, and two spaces.
_SIDEBAR_FOOT = r"  • OpenCode \S+$"


@dataclass
class Panel:
    """The lowest block of rows that `┃` borders."""

    rows: Sequence[str] = ()  # Without the border.
    footer: str = ""  # All that is below it, on one line.
    left: int = 0  # The column where its text begins.
    has_cursor: bool = False

    @classmethod
    def of(cls, screen: Screen) -> "Panel":
        rows = _without_sidebar(screen.rows)
        bordered = [number for number, row in enumerate(rows) if row.lstrip().startswith(_BORDER)]
        if not bordered:
            return cls()
        bottom = bordered[-1]
        edge = rows[bottom].index(_BORDER)
        top = _top_row(rows, bottom, edge)
        left = edge + _MARGIN
        return cls(
            rows=[row[left:] for row in rows[top : bottom + 1]],
            footer=" ".join(rows[bottom + 1 :]),
            left=left,
            # A draft has one row of the panel above it, and two below.
            has_cursor=top < screen.cursor_y < bottom - 1,
        )

    @property
    def offers_interrupt(self) -> bool:
        return bool(re.search(r"\besc\b.*\binterrupt\b", self.footer))

    @property
    def asks_for_second_escape(self) -> bool:
        return bool(re.search(r"\besc\s+again\b", self.footer))

    def draft_rows(self) -> Sequence[str]:
        """Return the rows of the draft, or none if this is no composer.

        They lie between two blank rows. Below the second, a composer names the agent and the model.
        """
        blank_rows = [number for number, row in enumerate(self.rows) if not row]
        last_blank = max(blank_rows, default=0)
        if "·" not in "".join(self.rows[last_blank:]):
            return ()
        return self.rows[1:last_blank]


def _top_row(rows: Sequence[str], bottom: int, edge: int) -> int:
    """Return the number of the panel's first row, given that of its last and the column of its border."""
    top = bottom
    while top > 0 and rows[top - 1][edge:].startswith(_BORDER):
        top -= 1
    # The completion menu sits on top of the composer, whose first row is blank.
    while top <= bottom and rows[top][edge + 1 :].strip():
        top += 1
    return top


def _without_sidebar(rows: Sequence[str]) -> Sequence[str]:
    """Cut off the sidebar of a wide pane. The version at its foot shows where it begins."""
    for row in rows[-3:]:
        if foot := re.search(_SIDEBAR_FOOT, row):
            return [_cropped(each, foot.start()) for each in rows]
    return rows


def _cropped(row: str, cells: int) -> str:
    """Return as much of a row as fits in so many cells of the terminal."""
    if row.replace(_BORDER, "").isascii():
        return row[:cells].rstrip()
    used = 0
    for index, character in enumerate(row):
        used += _width(character)
        if used > cells:
            return row[:index].rstrip()
    return row


def _width(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Cf"):
        return 0
    if unicodedata.east_asian_width(character) in ("W", "F"):
        return 2
    return 1
