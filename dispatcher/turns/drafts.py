"""Whose text is in the composer."""

import re
import unicodedata
from enum import Enum, auto

from dispatcher.runtimes.base import Encoded, View

# Shorter than this, words from the middle of our text may as well be a person's own.
_TELLING_LENGTH = 16
_LABEL_DIGITS = 5


class Holds(Enum):
    NOTHING = auto()
    WHOLE = auto()
    PART = auto()
    OTHER = auto()


def squash(text: str) -> str:
    """What survives being drawn: composers wrap lines, and terminals differ over symbols and accents."""
    return re.sub(r"[^\w!-~]+", "", unicodedata.normalize("NFKD", text))


def holds(view: View, encoded: Encoded) -> Holds:
    if not (view.draft or "").strip():
        return Holds.NOTHING
    draft = squash(view.draft or "")
    if _is_whole(draft, encoded, view.scrolled):
        return Holds.WHOLE
    text = squash("".join(encoded.pieces))
    labelled = squash("".join([*encoded.pieces[:1], *encoded.collapsed[1:]]))
    opening = squash(encoded.pieces[0])[:_TELLING_LENGTH]
    for form, shown in ((text, draft), (labelled, _unnumbered(draft))):
        begun = form.startswith(shown) and shown.startswith(opening)
        if shown and (begun or (len(shown) >= _TELLING_LENGTH and shown in form)):
            return Holds.PART
    return Holds.OTHER


def _unnumbered(text: str) -> str:
    return re.sub(r"#\d+", "#N", text)


def _label_at_end(draft: str, label: str) -> str:
    """The label as `draft` ends with it, or ""."""
    ends = (draft[-len(label) - more :] for more in range(_LABEL_DIGITS) if label)
    return next((end for end in ends if label in (end, _unnumbered(end))), "")


def _is_whole(draft: str, encoded: Encoded, scrolled: bool) -> bool:
    """Matches from the end, which is the part that a scrolled composer shows."""
    for index in reversed(range(len(encoded.pieces))):
        label = squash(encoded.collapsed[index]) if encoded.collapsed else ""
        piece = _label_at_end(draft, label) or squash(encoded.pieces[index])
        if scrolled and draft and piece.endswith(draft):
            return True
        if not draft.endswith(piece):
            return False
        draft = draft.removesuffix(piece)
    return not draft
