"""Dialogs: an agent's questions, and its requests for permission, trust or a login."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

_EXCERPT_LENGTH = 300


class DialogKind(StrEnum):
    QUESTION = "question"
    PERMISSION = "permission"
    TRUST = "trust"
    LOGIN = "login"
    OTHER = "other"


@dataclass
class Dialog:
    kind: DialogKind
    text: str
    options: Sequence[str] = ()
    several: bool = False  # More than one option may be chosen.
    touched: bool = False  # Someone has begun to answer it.
    confirm: str = ""  # If this only asks to confirm the answers given: the keys that do so.
    drawn: str = ""  # Its choices as they stand on screen, which show whether a key was taken.
    hint: str = ""  # What the person who answers it should know.
    is_usage_limit: bool = False  # It says that the account's usage is spent.

    @property
    def name(self) -> str:
        """What a message calls it, such as "trust dialog"."""
        if self.kind is DialogKind.OTHER:
            return "dialog"
        return f"{self.kind} dialog"

    @property
    def can_be_declined(self) -> bool:
        """Whether `interrupt` may close it. What Escape does at any other kind is not known."""
        return self.kind in (DialogKind.QUESTION, DialogKind.PERMISSION)

    @property
    def excerpt(self) -> str:
        """Its first words. They come from the screen, so they are not for the audit log."""
        return " ".join(self.text.split())[:_EXCERPT_LENGTH]

    def __str__(self) -> str:
        described = f"{self.name} ({self.excerpt})"
        return f"{described}; {self.hint}" if self.hint else described

    def as_json(self) -> dict[str, object]:
        return {"kind": self.kind, "text": self.text, "options": self.options, "several": self.several}
