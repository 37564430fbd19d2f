import pytest

from dispatcher.model.dialogs import Dialog, DialogKind
from dispatcher.runtimes.gemini.input import INPUT
from dispatcher.runtimes.terminal import ENTER, pasted

DOWN = "\x1b[B"


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("hello\n", ["hello "]),
        ("ends in \\", ["ends in \\ "]),
        ("see @README.md", ["see \\@README.md "]),
        ("meet @ noon", ["meet @ noon "]),
        ("/flow:implement @README.md", ["/flow:implement @README.md "]),
        ("./README.md", ["./", "README.md "]),
        (" /etc/hosts", [" /", "etc/hosts "]),
    ],
)
def test_text_is_pasted_so_that_it_attaches_no_file_and_leaves_enter_free(text, pieces):
    assert INPUT.encode(text, None).pieces == pieces


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("a\n" * 5, "[Pasted Text: 10 chars]"),
        ("a\n" * 6, "[Pasted Text: 6 lines]"),
        ("😀", "[Pasted Text: 3 chars]"),
    ],
)
def test_a_paste_is_labelled_by_its_lines_or_its_utf16_length(text, label):
    assert INPUT.encode(text, None).collapsed == [label]


@pytest.mark.parametrize(
    ("command", "fix"),
    [("/my:own", "write ~/.gemini/commands/my/own.toml"), ("/flow:implement", "install it with `mkdir -p")],
)
def test_a_command_comes_with_the_fix_for_its_being_unknown(command, fix):
    assert fix in INPUT.encode(f"{command} T-1", None).command_fix


def test_text_arrived_whole_if_only_at_signs_were_escaped():
    encoded = INPUT.encode("meet @ noon", None)
    assert INPUT.arrived_whole(encoded, "meet \\@ noon")
    assert not INPUT.arrived_whole(encoded, "meet at noon")


@pytest.mark.parametrize(
    ("options", "several", "picks", "text", "keys"),
    [
        (["A", "B"], False, [1], "", ["2"]),
        (["A", "B"], True, [0, 1], "", ["1", "2", DOWN, DOWN, DOWN, ENTER]),
        (["A", "B"], False, [], "mine", ["3", pasted("mine"), "\x05\r"]),
        (["A", "B"], True, [], "mine", ["4", pasted("mine"), "\x05\r"]),
        ([], False, [], "mine", [pasted("mine"), "\x05\r"]),
    ],
)
def test_an_answer_allows_for_the_rows_below_the_options(options, several, picks, text, keys):
    dialog = Dialog(DialogKind.QUESTION, "Which?", options, several=several)
    assert INPUT.answer_keys(dialog, picks, text) == keys
