"""Reading Claude Code's captured screens."""

import pytest

from dispatcher.model.dialogs import DialogKind
from dispatcher.runtimes.claude.screen import view
from dispatcher.runtimes.values import View
from dispatcher.system.screen import Screen


@pytest.mark.parametrize("name", ["empty", "after_a_turn", "after_ctrl_c", "subagent"])
def test_an_empty_composer_has_an_empty_draft(screen, name):
    assert view(screen(name)) == View("")


def test_a_placeholder_is_no_draft_without_colour_either(screen):
    empty = screen("empty")
    assert view(Screen("\n".join(empty.rows), empty.cursor_x, empty.cursor_y)) == View("")


def test_a_draft_is_read(screen):
    assert view(screen("draft")) == View("half a thought")


def test_a_draft_is_read_with_the_cursor_at_its_start(screen):
    draft = screen("draft")
    assert view(Screen(draft.styled, 2, draft.cursor_y)) == View("half a thought")


def test_a_collapsed_paste_is_read_as_its_label(screen):
    assert view(screen("collapsed_paste")) == View("[Pasted text #1 +30 lines]")


def test_a_blank_screen_has_neither_composer_nor_dialog():
    assert view(Screen("\n" * 39, 0, 0)) == View()


@pytest.mark.parametrize("name", ["trust", "login", "permission", "question", "question_confirmation"])
def test_a_dialog_is_no_composer(screen, name):
    assert view(screen(name)).draft is None


@pytest.mark.parametrize(("name", "kind"), [("trust", DialogKind.TRUST), ("login", DialogKind.LOGIN)])
def test_a_dialog_at_start_up_is_known_by_its_words(screen, name, kind):
    assert view(screen(name)).dialog.kind is kind


def test_a_permission_dialog_names_the_command(screen):
    assert "touch ../approved" in view(screen("permission")).dialog.text


def test_numbered_descriptions_are_no_options(screen):
    assert view(screen("question")).dialog.options[:3] == ["Red", "Blue", "Green"]


def test_check_boxes_allow_several_options(screen):
    assert view(screen("question_of_several")).dialog.several
    assert not view(screen("question")).dialog.several


def test_a_ticked_box_shows_that_someone_is_answering(screen):
    assert view(screen("question_touched")).dialog.touched
    assert not view(screen("question_of_several")).dialog.touched


def test_only_the_review_of_answers_has_a_key_to_confirm(screen):
    assert view(screen("question_confirmation")).dialog.confirm == "1"
    assert view(screen("question")).dialog.confirm == ""
