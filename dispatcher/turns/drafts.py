"""Whose text is in the composer."""

import re
import unicodedata
from enum import Enum, auto

from dispatcher.runtimes.values import Encoded, View

# Shorter than this, words from the middle of our text may as well be a person's own.
_TELLING_LENGTH = 16
_LABEL_DIGITS = 5


class Holds(Enum):
    """What a composer holds of our text."""

    NOTHING = auto()
    WHOLE = auto()
    PART = auto()
    OTHER = auto()


def squash(text: str) -> str:
    """Return what survives being drawn: composers wrap lines, and terminals differ over accents."""
    return re.sub(r"[^\w!-~]+", "", unicodedata.normalize("NFKD", text))


def holds(view: View, ours: Encoded) -> Holds:
    if not view.draft or not view.draft.strip():
        return Holds.NOTHING
    draft = squash(view.draft)
    if _is_whole(draft, ours, view.scrolled):
        return Holds.WHOLE
    opening = squash(ours.pieces[0])[:_TELLING_LENGTH]
    spelled_out = squash("".join(ours.pieces))
    # All but the first piece may be shown as labels, such as "[Pasted text #2]".
    labelled = squash("".join([*ours.pieces[:1], *ours.collapsed[1:]]))
    if _is_part(draft, spelled_out, opening) or _is_part(_unnumbered(draft), labelled, opening):
        return Holds.PART
    return Holds.OTHER


def _is_part(draft: str, whole: str, opening: str) -> bool:
    if draft and whole.startswith(draft) and draft.startswith(opening):
        return True
    return len(draft) >= _TELLING_LENGTH and draft in whole


def _unnumbered(text: str) -> str:
    return re.sub(r"#\d+", "#N", text)


def _is_whole(draft: str, ours: Encoded, scrolled: bool) -> bool:
    """Match the pieces from the end, which is the part that a scrolled composer shows."""
    for index in reversed(range(len(ours.pieces))):
        piece = _as_shown(draft, ours, index)
        if scrolled and draft and piece.endswith(draft):
            return True
        if not draft.endswith(piece):
            return False
        draft = draft.removesuffix(piece)
    return not draft


def _as_shown(draft: str, ours: Encoded, index: int) -> str:
    """Return the piece's label if the draft ends with that, and otherwise the piece's own text."""
    label = squash(ours.collapsed[index]) if ours.collapsed else ""
    if label:
        for more_digits in range(_LABEL_DIGITS):
            end = draft[-len(label) - more_digits :]
            if end and label in (end, _unnumbered(end)):
                return end
    return squash(ours.pieces[index])
