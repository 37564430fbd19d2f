"""Claude Code's questions and permission dialogs, and its version."""

import pytest
from rig.model import Shell
from rig.steps import ask, question


@pytest.mark.parametrize(
    ("choice", "several", "received"),
    [
        ("2", False, '="Blue"'),
        ("green", False, '="Green"'),
        ("Neither:\nuse 2 shades", False, '="Neither:\nuse 2 shades"'),
        ("C:\\", False, '="C:\\'),
        ("1, green", True, '="Red, Green"'),
        ("all of them", True, '="all of them"'),
    ],
)
def test_a_question_is_reported_and_answered(world, live, choice, several, received):
    text = "Which colour should the button have, given " + "that it is very important, " * 6 + "and why?"
    world.model.script(ask(question(text, several=several)))
    dialog = world.json("say", live, "ask", "--wait", code=6)["dialog"]
    assert dialog == {
        "kind": "question",
        "text": text,
        "options": ["Red", "Blue", "Green"],
        "several": several,
    }
    world.run("answer", live, choice)
    assert world.json("wait", live)["state"] == "done"
    assert received in world.model.tool_results[-1]
    assert world.json("audit")[-1]["event"] == "answer"


def test_several_questions_are_answered_one_by_one(world, live):
    world.model.script(ask(question("Colour?"), question("How many?", ("2", "4"))))
    world.run("say", live, "ask", "--wait", code=6)
    world.run("answer", live, "7", code=2)
    assert world.json("answer", live, "1")["dialog"]["text"] == "How many?"
    assert world.json("wait", live, "--changed", code=6)["dialog"]["options"] == ["2", "4"]
    assert "#2" in world.run("answer", live, "2", code=2).stderr
    world.run("answer", live, "#2")
    world.run("wait", live)
    assert '"Colour?"="Red", "How many?"="4"' in world.model.tool_results[-1]
    world.run("answer", live, "1", code=1)


def test_interrupt_at_a_permission_dialog_declines(world, live):
    world.model.script(Shell("touch approved", ask=True))
    world.run("say", live, "ask", "--wait", code=6)
    assert world.json("interrupt", live)["state"] == "interrupted"
    assert world.json("interrupt", live)["state"] == "interrupted"
    world.run("say", live, "do without", "--wait")
    assert not (world.worktree() / "approved").exists()


def test_the_same_question_twice_is_two_changes(world, live):
    world.model.script(ask(question("Sure?")), ask(question("Sure?")))
    world.run("say", live, "ask", "--wait", code=6)
    world.run("wait", live, "--changed", "--timeout", 0.2, code=7)
    world.run("answer", live, "1")
    world.run("wait", live, "--changed", "--timeout", 30, code=6)


def test_doctor_gives_a_fix_for_each_fault(world):
    checks = {check["name"]: check for check in world.json("doctor")["checks"]}
    assert [checks[name]["health"] for name in ("tmux", "git", "claude", "config")] == ["ok"] * 4
    (world.bin / "claude").unlink()
    world.write(world.bin / "claude", "#!/bin/sh\necho 9.9.9").chmod(0o755)
    assert "differs from the tested" in world.run("doctor").stdout
    world.config(setpu="make")
    (fault,) = [check for check in world.json("doctor", code=1)["checks"] if check["health"] == "fault"]
    assert "setup" in fault["fix"]
