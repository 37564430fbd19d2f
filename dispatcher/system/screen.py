"""What a pane shows."""

import re
from functools import cached_property
from itertools import zip_longest

# A change of style, whose codes are the group; a link or a title; or a shift of character set.
_ESCAPE = re.compile(r"\x1b\[([0-9;:]*)m|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|[\x0e\x0f]")
_COLOUR = re.compile(r"(?<![0-9])[345]8;(?:5;\d+|2;\d+;\d+;\d+)")
_DIM = "2"
_NOT_DIM = ("", "0", "22")


class Screen:
    """A pane's text with its styles, as tmux captured it, and where its cursor is."""

    def __init__(self, styled: str, cursor_x: int, cursor_y: int, title: str = "") -> None:
        self.styled = styled
        self.cursor_x = cursor_x
        self.cursor_y = cursor_y
        self.title = title

    @cached_property
    def rows(self) -> list[str]:
        return _rows_of(_ESCAPE.sub("", self.styled))

    @cached_property
    def bright_rows(self) -> list[str]:
        """`rows` without dim text, which is how agents draw placeholders."""
        kept = []
        is_dim = False
        # Splitting gives texts, and between each two the codes of the escape that parts them.
        pieces = _ESCAPE.split(self.styled)
        for text, codes in zip_longest(pieces[0::2], pieces[1::2]):
            if is_dim:
                kept.append("\n" * text.count("\n"))
            else:
                kept.append(text)
            if codes is not None:
                is_dim = _is_dim_after(codes, is_dim)
        return _rows_of("".join(kept))

    def tail(self, count: int) -> str:
        """Return the last `count` rows that are not blank."""
        return "\n".join([row for row in self.rows if row.strip()][-count:])

    @property
    def fingerprint(self) -> tuple[object, ...]:
        """A value that changes when text or the cursor moves."""
        return (*self.rows, self.cursor_x, self.cursor_y)


def _rows_of(text: str) -> list[str]:
    return [row.rstrip(" ") for row in text.split("\n")]


def _is_dim_after(codes: str, is_dim: bool) -> bool:
    """Return whether text is dim after a change of style."""
    # A colour's own numbers would be taken for codes.
    for code in _COLOUR.sub("39", codes).split(";"):
        if code == _DIM:
            is_dim = True
        elif code in _NOT_DIM:
            is_dim = False
    return is_dim
