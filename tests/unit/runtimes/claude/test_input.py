"""What is typed into Claude Code."""

import pytest

from dispatcher.model.dialogs import Dialog, DialogKind
from dispatcher.model.errors import PaneNotReady
from dispatcher.runtimes.claude.input import INPUT
from dispatcher.runtimes.terminal import pasted
from dispatcher.runtimes.values import Agent
from dispatcher.system.screen import Screen

SHORT_PANE = Screen("\n".join(["─" * 80] * 8), 2, 4)


def encode(text):
    return INPUT.encode(text, None)


def test_a_command_is_pasted_apart_from_its_arguments():
    assert encode("/flow:implement T-1\nSpec: x").pieces == ["/flow:implement ", "T-1\nSpec: x "]
    assert encode("/compact").pieces == ["/compact "]


@pytest.mark.parametrize("text", ["x" * 2000, "😀" * 900, "line\n" * 50 + "end", "a\n\n\n\n\nb"])
def test_words_are_cut_into_pastes_too_small_to_collapse(text):
    pieces = encode(text).pieces
    assert "".join(pieces) == f"{text} "
    assert max(len(piece.encode("utf-16-le")) // 2 for piece in pieces) <= 800
    assert max(piece.count("\n") for piece in pieces) <= 2


@pytest.mark.parametrize(
    ("text", "expected"),
    [("exit", "exit."), (":wq", ":wq."), ("!ls", " !ls"), ("a\tb", "a    b"), ("a\u2028b\n", "a\nb")],
)
def test_text_that_the_composer_would_act_on_is_changed(text, expected):
    assert encode(text).expected == expected


def test_a_paste_ends_inside_an_image_suffix():
    assert encode("see shot.png now").pieces == ["see shot.", "png now "]


def test_a_collapsed_paste_is_expected_with_its_number_of_line_breaks():
    assert encode("/go a\nb").collapsed == ["[Pasted text #N]", "[Pasted text #N +1 line]"]
    assert encode("/go a\nb\nc").collapsed[1] == "[Pasted text #N +2 lines]"


@pytest.mark.parametrize(
    ("command", "fix"),
    [("/flow:implement", "plugin install"), ("/flow:*", "spelling"), ("/other:implement", "spelling")],
)
def test_the_fix_for_an_unknown_command_depends_on_whether_it_is_ours(command, fix):
    assert fix in encode(command).command_fix


@pytest.mark.parametrize(
    ("sent", "recorded"),
    [
        ("/implement T-1", "/flow:implement T-1"),
        ("zero\u200bwidth", "zerowidth"),
        ("e\u0301", "é"),
        ("<pasted_content>", "<\\pasted_content>"),
    ],
)
def test_claude_codes_own_changes_leave_a_prompt_whole(sent, recorded):
    assert INPUT.arrived_whole(encode(sent), recorded)


def test_a_prompt_that_lost_its_end_is_not_whole():
    assert not INPUT.arrived_whole(encode("/implement T-1 now"), "/flow:implement T-1")


@pytest.mark.parametrize("text", ["two\nlines", "x" * 80])
def test_a_short_pane_refuses_what_it_would_mangle(text):
    with pytest.raises(PaneNotReady, match="enlarge the pane"):
        INPUT.check_can_receive(Agent(1), encode(text), SHORT_PANE)


def test_ctrl_c_is_held_back_while_it_would_quit(screen):
    assert INPUT.keys(screen("draft")).clear == "\x03"
    assert INPUT.keys(screen("after_ctrl_c")).clear == ""


def test_subagents_are_stopped_only_when_one_shows(screen):
    assert INPUT.keys(screen("subagent")).stop_background == ["\x18\x0b", "\x18\x0b"]
    assert not INPUT.keys(screen("after_a_turn")).stop_background


@pytest.mark.parametrize(
    ("several", "picks", "text", "keys"),
    [
        (False, [1], "", ["2"]),
        (False, [], "mine\\", [pasted("mine\\ "), "\r"]),
        (True, [0, 1], "", ["1", "2", "\x1b[B", "\x1b[B", "\x1b[B", "\r"]),
        (True, [], "mine", [pasted("mine"), "\t", "\r"]),
    ],
)
def test_a_question_is_answered_by_number_or_by_text(several, picks, text, keys):
    dialog = Dialog(DialogKind.QUESTION, "Which?", ["Red", "Blue"], several)
    assert INPUT.answer_keys(dialog, picks, text) == keys
