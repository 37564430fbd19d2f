import pytest

from dispatcher.model.dialogs import Dialog, DialogKind
from dispatcher.runtimes.opencode.screen import view
from dispatcher.runtimes.terminal import ENTER
from dispatcher.runtimes.values import View
from dispatcher.system.screen import Screen

COLOURS = ["Red", "Blue"]


@pytest.mark.parametrize(
    ("name", "draft"),
    [
        ("after-turn", ""),
        ("working", ""),
        ("draft", "first line\nsecond line"),
        ("collapsed-paste", "[Pasted ~3 lines]"),
        ("completion-menu", "/hel"),
        ("sidebar", "日本語 draft"),
    ],
)
def test_the_draft_is_read_without_what_surrounds_it(screen, name, draft):
    assert view(screen(name)) == View(draft)


@pytest.mark.parametrize("name", ["empty", "cleared"])
def test_the_placeholder_means_that_no_conversation_is_open(screen, name):
    assert view(screen(name)) == View("", blank=True)


def test_a_draft_of_spaces_is_known_by_the_cursor(screen):
    spaces = screen("after-turn")
    spaces.cursor_x += 2
    assert view(spaces).draft == "  "


def test_a_screen_that_is_not_drawn_yet_has_no_composer():
    assert view(Screen("\n\n", 0, 0)) == View()


@pytest.mark.parametrize(
    ("name", "dialog"),
    [
        ("permission", Dialog(DialogKind.PERMISSION, "# Shell command\n$ env ASK=1 touch file")),
        ("question", Dialog(DialogKind.QUESTION, "Which one?", COLOURS)),
        ("question-several", Dialog(DialogKind.QUESTION, "Which ones?", COLOURS, several=True)),
        ("question-touched", Dialog(DialogKind.QUESTION, "Which ones?", COLOURS, several=True, touched=True)),
        (
            "question-review",
            Dialog(DialogKind.QUESTION, "Review\n\nOne: Blue\n\nSeveral: Red", confirm=ENTER),
        ),
        ("palette", Dialog(DialogKind.OTHER, "Commands")),
        ("login", Dialog(DialogKind.LOGIN, "Connect a provider")),
    ],
)
def test_a_dialog_is_read_and_leaves_no_composer(screen, name, dialog):
    assert view(screen(name)) == View(dialog=dialog)
