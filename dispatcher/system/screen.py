"""What a pane shows."""

import re
from functools import cached_property

_ESCAPE = re.compile(r"\x1b\[([0-9;:]*)m|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|[\x0e\x0f]")
_COLOUR = re.compile(r"(?<![0-9])[345]8;(?:5;\d+|2;\d+;\d+;\d+)")


class Screen:
    def __init__(self, styled: str, cursor_x: int, cursor_y: int, title: str = "") -> None:
        self.styled = styled
        self.cursor_x = cursor_x
        self.cursor_y = cursor_y
        self.title = title

    @cached_property
    def rows(self) -> list[str]:
        return [row.rstrip(" ") for row in _ESCAPE.sub("", self.styled).split("\n")]

    @cached_property
    def bright_rows(self) -> list[str]:
        """`rows` without dim text, which is how agents draw placeholders."""
        kept, dim, start = [], False, 0
        for escape in _ESCAPE.finditer(self.styled + "\x0f"):
            text = self.styled[start : escape.start()]
            kept.append("\n" * text.count("\n") if dim else text)
            start = escape.end()
            for code in _COLOUR.sub("39", escape[1]).split(";") if escape[1] is not None else ():
                dim = code == "2" or (dim and code not in ("", "0", "22"))
        return [row.rstrip(" ") for row in "".join(kept).split("\n")]

    def tail(self, count: int) -> str:
        return "\n".join([row for row in self.rows if row.strip()][-count:])

    @property
    def fingerprint(self) -> tuple[object, ...]:
        """Changes when text or the cursor moves."""
        return (*self.rows, self.cursor_x, self.cursor_y)
