"""What is typed into Codex."""

import pytest

from dispatcher.model.dialogs import Dialog, DialogKind
from dispatcher.runtimes.codex.input import INPUT
from dispatcher.runtimes.codex.questions import FOLDED, Aside


@pytest.fixture(autouse=True)
def empty_home(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("CODEX_HOME", raising=False)


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("see @src  \n", ["see @src\n"]),
        ("/flow:implement T-1", ["$flow:implement T-1\n"]),
        ("/compact", ["/compact\n"]),
        ("!rm -r src", [" !rm -r src\n"]),
        ("  /etc/hosts is wrong", [" /", "etc/hosts is wrong\n"]),
        ("shot.png", ["shot.", "png\n"]),
    ],
)
def test_text_is_pasted_so_that_codex_takes_it_as_meant(text, pieces):
    assert INPUT.encode(text, None).pieces == pieces


def test_a_brief_runs_no_second_skill():
    encoded = INPUT.encode("/flow:implement Reword $flow:review and print $price in $HOME.", None)
    assert encoded.expected == "$flow:implement Reword ${flow:review} and print $price in $HOME."


def test_a_skill_of_the_project_is_known_by_the_name_in_its_file(tmp_path):
    folder = tmp_path / ".agents/skills/folder"
    folder.mkdir(parents=True)
    (folder / "SKILL.md").write_text("---\nname: deploy\n---\n")
    (folder / "loop").symlink_to(folder.parent)
    encoded = INPUT.encode("/flow:implement $deploy $folder", None)
    assert encoded.expected == "$flow:implement ${deploy} $folder"


def test_a_prompt_has_arrived_whichever_names_got_braces():
    encoded = INPUT.encode("/flow:implement $flow:review", None)
    assert INPUT.arrived_whole(encoded, "$flow:implement $flow:review")
    assert not INPUT.arrived_whole(encoded, "$flow:implement")


@pytest.mark.parametrize(
    ("command", "fix"), [("/flow:implement", "codex plugin add"), ("/typo", "check the spelling of /typo")]
)
def test_the_fix_for_a_missing_skill_depends_on_whether_it_is_ours(command, fix):
    assert fix in INPUT.encode(command, None).command_fix


def test_an_option_is_picked_by_its_digit_so_the_tenth_cannot_be():
    dialog = Dialog(DialogKind.QUESTION, "Which?", list("abcdefghij"))
    assert INPUT.answer_keys(dialog, [8], "") == ["9"]
    assert INPUT.answer_keys(dialog, [9], "") == []


def test_a_folded_aside_is_opened_before_an_option_is_picked():
    aside = Aside(DialogKind.QUESTION, "Which?", ["a", "b"], drawn=FOLDED)
    assert INPUT.answer_keys(aside, [1], "") == ["\x1b[1;2C\x1b[1;2D", "2"]
