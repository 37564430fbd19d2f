"""What only opencode has: command templates, one database for all its processes, and a plugin."""

import json
import re

import pytest
from rig.leaks import files_holding
from rig.model import Hold, Say, Shell, Tool
from rig.world import World, until

ID = "builder-t-1"
HAZARDS = "Ask @general about $$ $& $' $`x` and !`touch ran`."
ESCAPED = "Ask `@general` about $$ $& $' $`x` and ! `touch ran`."


@pytest.fixture
def world():
    with World("opencode") as world:
        yield world


def test_a_users_own_templates_keep_the_text_or_fail_with_the_fix(world):
    world.agent.command(world, "my:whole", "Before. $ARGUMENTS After.")
    world.agent.command(world, "my:flat", "Do $1")
    world.agent.command(world, "my:shell", "!`echo $ARGUMENTS`")
    pane = world.start_agent()
    brief = world.brief(spec=HAZARDS)
    brief.write_text(brief.read_text().replace("/flow:implement", "/my:whole"))
    assert "`@general` about $$$ $$& $$'" in world.json("send", brief, "--pane", pane, "--dry-run")["text"]
    assert world.json("send", brief, "--pane", pane, "--wait")["state"] == "done"
    assert ESCAPED in world.model.requests[0].text
    assert world.model.requests[0].text.endswith("After.")

    assert "shell" in world.run("say", ID, "/my:shell ; touch ran", code=5).stderr
    assert "has no command /my:late" in world.run("say", ID, "/my:late one", code=5).stderr
    assert not list(world.root.rglob("ran"))
    assert len(world.model.requests) == 1

    # On disk now, but the running agent has not loaded it.
    world.agent.command(world, "my:late", "Late.")
    for text, fix in (("/my:late one", "restart opencode"), ("/my:flat 'two'\n  lines", "$ARGUMENTS")):
        world.model.script(Hold())
        failed = world.json("say", ID, text, code=5)
        assert failed["state"] == "failed"
        assert fix in failed["detail"]
        world.model.forget_scripts()
    assert world.json("say", ID, "both were stopped", "--wait")["state"] == "done"


def test_a_neighbour_in_the_same_folder_gives_no_receipt(world):
    pane = world.start_agent()
    world.run("send", world.brief(), "--pane", pane, "--wait")
    world.run("say", ID, "same words", "--no-submit", code=4)
    neighbour = world.start_agent()
    world.model.script(Say("to the neighbour"), Say("to us"))
    world.type(neighbour, "same words")
    world.press(neighbour, "Enter")
    world.see(neighbour, "to the neighbour")
    assert world.json("status", ID, code=None)["state"] == "stalled"
    assert world.json("resubmit", ID, "--wait")["reply"] == "to us"
    assert "cannot be told apart" in world.run("say", ID, "/clear", code=3).stderr

    world.tmux("kill-pane", "-t", pane)
    world.await_state(ID, "gone")
    assert "another process" in world.run("resume", ID, code=1).stderr


def test_a_launch_keeps_the_users_config_and_follows_questions_and_subagents(world):
    theirs = '{/* with a comment */ "command": {"my:own": {"template": "Their own command."}}}'
    world.env["OPENCODE_CONFIG_CONTENT"] = theirs
    world.role("builder", model="stub/three")
    assert "no model 'stub/three'" in world.run("send", world.ticket(), code=2).stderr
    world.role("builder", model="stub/two")
    options = [{"label": label, "description": "A colour."} for label in ("Red", "Blue")]
    questions = [
        {"question": text, "header": "Colour", "options": options, "multiple": text == "Which ones?"}
        for text in ("Which one?", "Which other?", "Which ones?")
    ]
    world.model.script(Shell("env"), Tool("question", {"questions": questions}))
    asked = world.json("send", world.ticket(), "--wait", code=6)["dialog"]
    assert (asked["text"], asked["options"]) == ("Which one?", ["Red", "Blue"])
    assert world.model.requests[0].body["model"] == "two"
    assert theirs in world.model.tool_results[0]
    ours = "(?:npm_config_fetch|OPENCODE_CONFIG=|DISPATCH_TICKET_OPENCODE).*"
    assert re.findall(ours, world.model.tool_results[0]) == []
    for choice in ("Blue", "a pale green", "1,2"):
        world.run("answer", ID, choice, code=None)
    assert world.json("wait", ID)["state"] == "done"
    assert re.findall('="(.*?)"', world.model.tool_results[-1]) == ["Blue", "a pale green", "Red, Blue"]

    task = Tool("task", {"description": "Help", "prompt": "help me", "subagent_type": "general"})
    stray = Tool("write", {"filePath": "stray.py", "content": ""})
    world.model.script(task, stray, hold := Hold(Say("from the subagent")), Say("from the agent"))
    world.run("say", ID, "/my:own now")
    assert hold.reached.wait(30)
    assert "outside your footprint" in world.model.tool_results[-1]
    assert world.json("status", ID)["state"] == "working"
    hold.release()
    done = world.json("wait", ID)
    assert (done["turn"], done["reply"]) == (2, "from the agent")
    assert "Their own command." in json.dumps(world.model.requests[-1].body)

    world.model.script(Shell("touch declined", ask=True))
    world.run("say", ID, "ask first", "--wait", code=6)
    assert world.json("interrupt", ID)["state"] == "interrupted"
    world.run("say", ID, "one\ntwo\nthree", "--no-submit", code=4)
    world.run("close", ID, "--keep", "--force")
    until(lambda: "Pasted" not in world.screen(done["pane"]))
    assert world.agent.is_ready(world.screen(done["pane"]))


def test_an_effort_reaches_the_model_or_is_refused_and_patches_are_fenced(world):
    world.role("builder", model="stub/gpt-5", effort="lwo")
    assert "no effort 'lwo'" in world.run("send", world.ticket(), code=2).stderr

    world.role("builder", model="stub/gpt-5", effort="low")
    changes = ("Add File: src/t-1.py\n+new", "Delete File: README.md")
    patches = (f"*** Begin Patch\n*** {change}\n*** End Patch" for change in changes)
    world.model.script(*(Tool("apply_patch", {"patchText": patch}) for patch in patches))
    done = world.json("send", world.ticket(), "--wait")
    assert world.git("status", "--porcelain", cwd=done["worktree"]) == "?? src/t-1.py"
    assert "README.md is outside your footprint" in world.model.tool_results[-1]
    assert {request.body["reasoning_effort"] for request in world.model.requests} == {"low"}
    # The user's own next opencode would start with what is saved here.
    assert "low" not in (world.home / ".local/state/opencode/model.json").read_text()


def test_the_printed_command_installs_a_missing_skill(world):
    pane = world.window(["opencode"], world.worktree())
    world.await_agent(pane)
    refused = world.run("send", world.brief(), "--pane", pane, code=5).stderr
    world.sh("sh", "-c", re.search("`(mkdir .*?)`", refused)[1])
    world.reboot()  # It reads its skills as it starts.
    world.await_agent(pane := world.window(["opencode"], world.worktree()))
    assert world.json("send", world.brief(), "--pane", pane, "--wait")["state"] == "done"
    assert world.agent.ran_skill(world.model.requests[0], "implement")


def test_two_escapes_are_enough_to_interrupt(world):
    world.run("send", world.ticket(), "--wait")
    calls = world.spy_on("tmux")
    for _ in range(5):
        world.model.script(Shell("true"), hold := Hold())
        world.run("say", ID, "A long job.")
        assert hold.reached.wait(60)
        calls.write_text("")
        assert world.json("interrupt", ID)["state"] == "interrupted"
        assert calls.read_text().count("paste-buffer") == 2


def test_what_it_rewrites_in_the_projects_config_as_it_starts_is_not_its_work(world):
    world.write(world.repo / "opencode.json", '{"instructions": ["README.md"]}\n')
    world.git("add", "opencode.json")
    world.git("commit", "-qm", "Configure")
    done = world.json("send", world.ticket(), "--wait")
    assert world.git("status", "--porcelain", cwd=done["worktree"]) == " M opencode.json"
    world.run("close", ID)


def test_a_config_in_the_environment_reaches_the_agents_shell_and_no_file_of_ours(world):
    theirs = '{"command": {"my:own": {"template": "Log in with secret-4711, then: $ARGUMENTS"}}}'
    env = {
        "OPENCODE_CONFIG_CONTENT": theirs,
        "OPENCODE_CONFIG": str(world.write(world.root / "c.json", "{}")),
    }
    world.model.script(Shell("env"))
    world.run("send", world.ticket(), "--wait", env=env)
    assert re.findall("(?m)^(.*)=(.*secret-4711.*)", world.model.tool_results[0]) == [
        ("OPENCODE_CONFIG_CONTENT", theirs)
    ]
    assert files_holding(world.state, "secret-4711") == []


def test_another_opencodes_work_is_not_this_ones_activity(world):
    world.run("send", world.ticket(), "--wait")
    until(lambda: world.json("status", ID)["quiet_s"] > 1)
    before = world.json("status", ID)["quiet_s"]
    (world.home / ".local/share/opencode/opencode.db-wal").touch()
    assert world.json("status", ID)["quiet_s"] >= before


def test_a_text_is_submitted_when_enter_is_bound_to_a_newline(world):
    keybinds = {"input_newline": "return", "input_submit": "ctrl+return"}
    config = world.write(world.home / ".config/opencode/tui.json", json.dumps({"keybinds": keybinds}))
    assert world.json("send", world.ticket(), "--wait")["state"] == "done"
    assert world.json("say", ID, "/clear", "--wait")["state"] == "done"
    config.write_text(json.dumps({"keybinds": keybinds | {"input_submit": "none"}}))
    assert "keybinds.input_submit" in world.run("say", ID, "Go on.", code=3).stderr
