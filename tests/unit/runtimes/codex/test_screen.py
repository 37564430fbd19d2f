"""Codex's screens, as captured."""

from pathlib import Path

import pytest
from rig.captures import load_screen

from dispatcher.model.dialogs import DialogKind
from dispatcher.runtimes.codex.input import INPUT
from dispatcher.runtimes.codex.screen import status_notes, view
from dispatcher.runtimes.values import View

CAPTURES = Path(__file__).with_name("captures")


def screen(name):
    return load_screen(CAPTURES / f"{name}.json")


@pytest.mark.parametrize("name", ["empty", "working", "reply_like_a_dialog", "aside_folded"])
def test_the_placeholder_is_an_empty_draft(name):
    assert view(screen(name)) == View(draft="")


def test_a_draft_keeps_its_lines():
    assert view(screen("draft")) == View(draft="first line\nsecond line")


def test_a_long_paste_shows_as_the_label_that_encode_foretells():
    # `encode` ends the text with a newline, where the captured paste has a space.
    (label,) = INPUT.encode("word " * 300, None).collapsed
    assert view(screen("collapsed")).draft == label


def test_shell_mode_counts_as_a_draft():
    assert view(screen("shell_mode")).draft == "! ls"


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("permission_dialog", DialogKind.PERMISSION),
        ("trust_dialog", DialogKind.TRUST),
        ("login_dialog", DialogKind.LOGIN),
        # Only the record can tell that these are the agent's own questions.
        ("question_dialog", DialogKind.OTHER),
        ("aside_open", DialogKind.OTHER),
    ],
)
def test_a_dialog_is_known_by_its_words_and_hides_the_composer(name, kind):
    seen = view(screen(name))
    assert seen.dialog.kind is kind
    assert seen.draft is None


def test_a_permission_dialog_gives_its_command_and_its_choices():
    dialog = view(screen("permission_dialog")).dialog
    assert dialog.text.endswith("$ env ASK=1 true")
    assert dialog.options == ["Yes, proceed (y)", "No, and tell Codex what to do differently (esc)"]


def test_a_status_note_is_told_from_the_same_words_in_a_reply():
    assert "to interrupt)" in status_notes(screen("working"))
    assert status_notes(screen("reply_like_a_dialog")) == ""


def test_a_draft_is_cleared_row_by_row_and_never_with_ctrl_c():
    assert INPUT.keys(screen("draft")).clear == "\x0b\x15" * 4


def test_no_key_clears_anything_at_a_dialog():
    assert INPUT.keys(screen("permission_dialog")).clear == ""
