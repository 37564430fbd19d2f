import pytest

from dispatcher.model.dialogs import DialogKind
from dispatcher.runtimes.gemini.cursor import Question
from dispatcher.runtimes.gemini.dialogs import as_asked
from dispatcher.runtimes.gemini.screen import view
from dispatcher.runtimes.values import View


@pytest.mark.parametrize(
    ("name", "draft"),
    [("empty", ""), ("busy", ""), ("draft", "a draft"), ("collapsed", "[Pasted Text: 8 lines]")],
)
def test_the_draft_is_read_without_the_placeholder_or_the_footer(screen, name, draft):
    assert view(screen(name)) == View(draft)


@pytest.mark.parametrize("kind", ["question", "permission", "trust", "login"])
def test_a_dialog_is_known_by_its_kind_and_leaves_no_composer(screen, kind):
    seen = view(screen(kind))
    assert seen.dialog.kind is DialogKind(kind)
    assert seen.draft is None


def test_a_permission_dialog_lists_its_choices(screen):
    options = view(screen("permission")).dialog.options
    assert options == ["Allow once", "Allow for this session", "No, suggest changes (esc)"]


def test_checkboxes_mean_that_several_may_be_chosen(screen):
    assert view(screen("question-several")).dialog.several
    assert not view(screen("question")).dialog.several


def test_the_question_on_screen_is_picked_from_those_that_were_asked(screen):
    asked = [Question("Which **one**?", ["A"]), Question("Which others?", ["B", "C"])]
    assert as_asked(view(screen("question-several")).dialog, asked).options == ["B", "C"]


def test_a_question_that_the_transcript_lacks_is_left_to_a_person(screen):
    assert as_asked(view(screen("question")).dialog, []).touched
