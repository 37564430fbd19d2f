import json

import pytest

from dispatcher.model.dialogs import Dialog, DialogKind
from dispatcher.model.errors import BadInput, TurnFailed
from dispatcher.runtimes.opencode.input import INPUT
from dispatcher.runtimes.opencode.keybinds import submit_key
from dispatcher.runtimes.opencode.set_up import set_up_of
from dispatcher.runtimes.terminal import ENTER, pasted
from dispatcher.runtimes.values import Agent
from dispatcher.system import processes

pytestmark = pytest.mark.usefixtures("own_machine")


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def report(agent, **fields):
    """Write what the plugin would."""
    set_up = {
        "commands": {"whole": "$ARGUMENTS", "bare": "", "shell": "!` $ARGUMENTS `"},
        "agents": ["general"],
        "models": {"stub/one": [], "stub/gpt-5": ["low"]},
        "model": None,
        "effort": None,
    }
    write(agent.pane_dir / "set-up.json", json.dumps(set_up | fields))


@pytest.mark.parametrize(
    ("text", "paste"),
    [
        ("Ask @general about $$ and !`ls`\n", "Ask @general about $$ and !`ls` "),
        ("exit", "exit. "),
        ("shot.png", "`shot.png` "),
        ("/clear", "/new"),
        ("/compact", "/compact"),
        ("/whole ask @general, not @nobody", "/whole ask `@general`, not @nobody "),
        ("/whole run !`ls`", "/whole run ! `ls` "),
        ("/whole $& and $HOME", "/whole $$& and $HOME "),
        ("/bare $& and $HOME", "/bare $& and $HOME "),
    ],
)
def test_only_what_opencode_would_act_on_is_escaped(launched, text, paste):
    report(launched)
    assert INPUT.encode(text, launched).pieces == [paste]


def test_doubled_dollars_are_expected_back_single(launched):
    report(launched)
    assert INPUT.encode("/whole $&", launched).expected == "/whole $&"


def test_a_collapsed_paste_is_labelled_as_opencode_does(screen):
    [label] = INPUT.encode("one\ntwo\nthree", None).collapsed
    assert label in screen("collapsed-paste").styled


def test_the_fix_for_one_of_our_skills_installs_it():
    assert (
        "> ~/.config/opencode/commands/flow:implement.md" in INPUT.encode("/flow:implement", None).command_fix
    )


@pytest.mark.parametrize(
    ("role", "text", "error", "message"),
    [
        ({"model": "stub/none"}, "Hello.", BadInput, "no model 'stub/none'"),
        ({"model": "stub/one", "effort": "low"}, "Hello.", BadInput, "it has: none"),
        ({"effort": "lwo"}, "Hello.", BadInput, "it has: low"),
        ({}, "/missing words", TurnFailed, "has no command /missing; check its spelling"),
        ({}, "/shell words", TurnFailed, "would hand the text to a shell"),
        ({}, "/clear words", BadInput, "takes no words after /clear"),
        ({}, "/compact", BadInput, "no conversation to compact"),
    ],
)
def test_what_would_not_arrive_is_refused(launched, screen, role, text, error, message):
    report(launched, **role)
    with pytest.raises(error, match=message):
        INPUT.check_can_receive(launched, INPUT.encode(text, launched), screen("empty"))


@pytest.mark.parametrize(
    ("path", "content"),
    [
        (".config/opencode/commands/mine.md", "Do it."),
        (".opencode/command/other.md", "---\nname: mine\n---\nDo it."),
        (".claude/skills/mine/SKILL.md", "Do it."),
        ("opencode.jsonc", '{/* Mine. */ "command": {"mine": {"template": "Do it."},},} // End.'),
    ],
)
def test_with_no_plugin_a_command_is_found_where_opencode_looks(own_machine, path, content):
    write(own_machine / path, content)
    assert set_up_of(None).template("/mine") == "Do it."


@pytest.mark.parametrize(
    ("config", "is_known"), [("{}", True), ('{"plugin": ["theirs"]}', False), ("{broken", False)]
)
def test_a_config_that_may_add_commands_leaves_them_unknown(own_machine, config, is_known):
    write(own_machine / "opencode.json", config)
    assert set_up_of(None).knows_every_command() is is_known


@pytest.mark.parametrize(("name", "lines"), [("draft", 2), ("collapsed-paste", 1), ("permission", 0)])
def test_clearing_removes_each_line_of_a_draft_and_types_nothing_at_a_dialog(screen, name, lines):
    assert INPUT.keys(screen(name)).clear == "\x0b\x15\x7f\x1b[3~" * lines


def test_the_second_escape_waits_until_the_first_has_been_read(screen):
    assert not INPUT.keys(screen("working")).awaits_next_interrupt_key
    assert INPUT.keys(screen("one-escape")).awaits_next_interrupt_key


@pytest.mark.parametrize(
    ("several", "picks", "text", "keys"),
    [
        (False, [1], "", ["2"]),
        (True, [0, 1], "", ["1", "2", "\t"]),
        (False, [], "Green", ["3", pasted("Green"), ENTER]),
        (False, [9], "", []),
    ],
)
def test_a_question_is_answered_by_its_number_keys(several, picks, text, keys):
    question = Dialog(DialogKind.QUESTION, "Which?", ["Red", "Blue"], several)
    assert list(INPUT.answer_keys(question, picks, text)) == keys


@pytest.mark.parametrize(
    ("keybinds", "typed"),
    [
        ({}, "\r"),
        ({"input_newline": "enter", "input_submit": ["ctrl+s"]}, "\x1b[115;5u"),
        ({"input_newline": "return", "input_submit": "return,alt+enter"}, "\x1b[13;3u"),
        ({"input_submit": "<leader>s"}, None),
    ],
)
def test_the_submit_key_is_the_one_that_tui_json_binds(monkeypatch, tmp_path, keybinds, typed):
    (tmp_path / "tui.json").write_text(json.dumps({"keybinds": keybinds}))
    monkeypatch.setattr(processes, "environment", lambda _: {"HOME": str(tmp_path)})
    monkeypatch.setattr(processes, "folder", lambda _: tmp_path)
    assert submit_key(Agent(1)) == typed
