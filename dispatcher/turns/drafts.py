"""Whose text is in the composer."""

import re
import unicodedata
from enum import Enum, auto

from dispatcher.runtimes.base import Encoded, View

# Shorter than this, words from the middle of our text may as well be a person's own.
_TELLING_LENGTH = 16


class Holds(Enum):
    NOTHING = auto()
    WHOLE = auto()
    PART = auto()
    OTHER = auto()


def _squash(text: str) -> str:
    """What survives being drawn: composers wrap lines, and terminals differ over symbols and accents."""
    return re.sub(r"[^\w!-~]+", "", unicodedata.normalize("NFKD", text))


def holds(view: View, encoded: Encoded) -> Holds:
    if not (view.draft or "").strip():
        return Holds.NOTHING
    draft = _squash(view.draft or "")
    if _is_whole(draft, encoded, view.scrolled):
        return Holds.WHOLE
    text = _squash("".join(encoded.pieces))
    labelled = _squash("".join([*encoded.pieces[:1], *encoded.collapsed[1:]]))
    for form in (text, labelled):
        begun = form.startswith(draft) and draft.startswith(_squash(encoded.pieces[0])[:_TELLING_LENGTH])
        if draft and (begun or (len(draft) >= _TELLING_LENGTH and draft in form)):
            return Holds.PART
    return Holds.OTHER


def _is_whole(draft: str, encoded: Encoded, scrolled: bool) -> bool:
    """Matches from the end, which is the part that a scrolled composer shows."""
    for index in reversed(range(len(encoded.pieces))):
        label = _squash(encoded.collapsed[index]) if encoded.collapsed else ""
        piece = label if label and draft.endswith(label) else _squash(encoded.pieces[index])
        if scrolled and draft and piece.endswith(draft):
            return True
        if not draft.endswith(piece):
            return False
        draft = draft.removesuffix(piece)
    return not draft
