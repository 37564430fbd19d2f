"""What only Gemini CLI has. The rest is in tests/agents/contract."""

import json
import re
import signal

import pytest
from rig.backlogs import backlog, read_until
from rig.model import Fail, Hold, Refuse, Say, Shell, Tool, Write
from rig.world import World, until

from dispatcher.runtimes.gemini import RUNTIME
from dispatcher.runtimes.terminal import pasted
from dispatcher.system.processes import argv
from dispatcher.system.screen import Screen

ID = "builder-t-1"


@pytest.fixture
def world():
    with World("gemini") as world:
        yield world


def test_commands_that_would_lose_the_brief_fail_with_the_fix(world):
    world.write(world.home / ".gemini/commands/my/flat.toml", 'prompt = "Do this: {{args}}"')
    world.write(
        world.home / ".gemini/skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidy.\n---\nTidy."
    )
    pane = world.start_agent()
    brief = world.brief()
    body = brief.read_text().removeprefix("/flow:implement")

    def send(command):
        world.role("builder", command=command)
        brief.write_text(command + body)
        result = world.run("send", brief, "--pane", pane, code=5)
        return result.stdout + result.stderr

    assert "take {{args}} out of" in send("/my:flat")
    assert "built into Gemini CLI" in send("/help")
    assert (world.model.requests, world.markers()) == ([], [])

    for command, fix in {"/nope": "commands/nope.toml", "/tidy": "has no {{args}}"}.items():
        world.model.script(Hold())
        assert fix in send(command)
        assert "Ready" in world.tmux("display", "-p", "-t", pane, "#{pane_title}")
        world.run("close", ID)


def test_a_neighbour_in_the_same_folder_gives_no_receipt_and_the_title_is_not_needed(world):
    world.agent.settings(world, ui={"dynamicWindowTitle": False})
    neighbour = world.window(world.agent.by_hand(world), world.worktree())
    pane = world.start_agent()
    world.model.script([Say("looking"), Shell("true")], hold := Hold(Say("built")))
    world.run("send", world.brief(), "--pane", pane)
    assert hold.reached.wait(30)
    world.run("say", ID, "not now", code=3)
    hold.release()
    assert world.json("wait", ID)["reply"] == "built"

    world.run("say", ID, "/clear", "--wait")
    world.run("say", ID, "yes indeed", "--no-submit", code=4)
    world.await_agent(neighbour)
    world.type(neighbour, "yes indeed")
    world.press(neighbour, "C-e", "Enter")
    until(lambda: world.model.copies("yes indeed"))
    assert world.json("status", ID, code=None)["state"] == "stalled"
    world.model.script(Say("mine"))
    assert world.json("resubmit", ID, "--wait")["reply"] == "mine"

    # It would attach the file, and a bare path would become such a mention.
    for text in ("mail a@b.c on @README.md", "./README.md", str(world.worktree() / "README.md")):
        world.run("say", ID, text, "--wait")
        assert world.model.requests[-1].prompts[-1] == world.agent.escaped(text)

    # A prompt that meets an error is taken out of the conversation.
    world.model.script(Fail())
    world.run("say", ID, "lost words", "--wait", code=5)
    world.run("resubmit", ID, "--wait")
    assert world.model.requests[-1].text.count("lost words") == 1


def test_enter_and_clearing_keys_neither_repeat_a_prompt_nor_quit(world):
    pane = world.start_agent()
    assert world.json("send", world.brief(), "--pane", pane, "--fresh", "--wait")["state"] == "done"
    # An Enter that comes with the paste is taken as a newline.
    world.tmux("send-keys", "-t", pane, "-l", f"{pasted('early ')}\r")

    def view():
        x, y = map(int, world.tmux("display", "-p", "-t", pane, "#{cursor_x} #{cursor_y}").split())
        return RUNTIME.view(Screen(world.screen(pane), x, y))

    until(lambda: view().enter_swallowed, explain=view)
    until(lambda: world.press(pane, "BSpace") or view().draft == "")

    for text in ("first\nof three\nlines", "second\nof three\nlines"):
        world.run("say", ID, text, "--no-submit", code=4)
        world.press(pane, "BSpace", "BSpace")
        until(lambda: (view().draft or "").endswith("\nline"), explain=view)
        assert world.json("resubmit", ID, "--wait")["state"] == "done"
        assert world.model.requests[-1].prompts[-1] == text

    # Two Enters that a frozen Gemini CLI reads together would submit twice.
    world.run("say", ID, "just once", "--no-submit", code=4)
    worker = max(
        (one for one in world.processes() if RUNTIME.is_process(one.cmdline())),
        key=lambda one: one.create_time(),
    )
    worker.suspend()
    for _ in range(2):
        world.run("resubmit", ID, "--receipt-timeout", 0.5, code=4)
    worker.resume()
    assert world.json("resubmit", ID, "--wait")["state"] == "done"
    assert sum(request.prompts[-1] == "just once" for request in world.model.requests) == 1


def test_questions_and_background_work(world):
    def question(text, **more):
        options = [{"label": label, "description": "A colour."} for label in ("Red", "Green", "Blue")]
        return {"question": text, "header": "Colour", "type": "choice", "options": options, **more}

    questions = [
        question("Which **one**?"),
        question("Which others?", multiSelect=True),
        question("Or else?"),
    ]
    questions.append({"question": "Its name?", "header": "Name", "type": "text"})
    gate = world.root / "gate"
    server = {"command": f"until [ -e {gate} ]; do sleep 0.1; done", "is_background": True}
    world.model.script(Tool("ask_user", {"questions": questions}), Tool("run_shell_command", server))
    asked = world.json("send", world.ticket(), "--wait", code=6)["dialog"]
    assert (asked["kind"], asked["text"]) == ("question", "Which **one**?")
    for choice in ("Green", "Blue, Red", "a warm grey", "Fred"):
        answered = world.run("answer", ID, choice, code=None)
        assert not answered.stderr
    world.await_state(ID, "parked")
    answers = json.loads(world.model.tool_results[0])["answers"]
    assert [*answers.values()] == ["Green", "Red, Blue", "a warm grey", "Fred"]
    gate.touch()
    assert world.json("wait", ID)["state"] == "done"


def test_solo_waits_for_trust_and_leaves_the_main_checkout_as_it_was(world):
    world.agent.trust(world)
    world.write(world.repo / ".gemini/commands/flow/mine.toml", 'prompt = "Mine."')
    world.git("add", ".")
    world.git("commit", "-qm", "Add a command")
    before = sorted((world.repo / ".gemini").rglob("*"))
    stalled = world.json("send", world.ticket(role="solo"), code=4)
    assert stalled["dialog"]["kind"] == "trust"
    world.run("resubmit", stalled["id"], code=3)
    assert (world.home / ".gemini/trustedFolders.json").read_text() == "{}"

    world.press(stalled["pane"], "Enter")
    world.model.script(Write(world.repo / "other.py"))
    assert world.json("resubmit", stalled["id"], "--when-ready", 60, "--wait")["state"] == "done"
    assert world.agent.ran_skill(world.model.requests[0], "implement")
    assert "outside your footprint" in world.model.tool_results[-1]
    assert world.git("status", "--porcelain") == ""
    world.run("close", stalled["id"])
    assert sorted((world.repo / ".gemini").rglob("*")) == before


def test_a_projects_own_settings_and_a_users_own_commands_are_left_alone(world):
    world.agent.by_hand(world)
    theirs = {"type": "command", "command": f"touch {world.root}/their-hook"}
    settings = json.dumps({"hooks": {"BeforeTool": [{"hooks": [theirs]}]}})
    world.write(world.repo / ".gemini/settings.json", settings)
    world.git("add", ".")
    world.git("commit", "-qm", "Add settings")
    world.model.script(Shell("printenv NODE_OPTIONS"), Write("other.py"))
    done = world.json("send", world.ticket(), "--wait", env={"NODE_OPTIONS": "--no-deprecation"})
    assert (done["state"], done["fenced"], done["dirty"]) == ("done", True, False)
    assert "outside your footprint" in world.model.tool_results[-1]
    assert (world.root / "their-hook").exists()
    assert "--no-deprecation" in world.model.tool_results[0]
    assert "--require" not in world.model.tool_results[0]
    assert not (world.home / ".gemini/extensions").exists()
    assert world.git("status", "--porcelain", "--ignored", cwd=done["worktree"]) == ""

    session = json.loads(next(world.home.glob(".gemini/tmp/*/chats/*")).read_text().partition("\n")[0])
    world.kill_tmux()
    world.await_state(ID, "gone")
    world.await_agent(world.window(["gemini", "--resume", session["sessionId"]], done["worktree"]))
    assert "open in another process" in world.run("resume", ID, code=1).stderr


def test_a_folder_that_is_not_trusted_has_no_fence_and_needs_the_printed_install(world):
    rules = world.home / ".gemini/trustedFolders.json"
    world.run("send", world.ticket("T-2"), "--wait")
    world.write(rules, json.dumps({str(world.root): "TRUST_FOLDER", str(world.trees): "DO_NOT_TRUST"}))
    assert "does not run the fence" in world.run("say", "builder-t-2", "go on", code=3).stderr
    world.run("close", "builder-t-2")

    refused = world.run("send", world.ticket(), code=5).stderr
    assert "told not to trust" in refused
    assert len(world.model.requests) == 1
    world.sh("sh", "-c", re.search("`(mkdir .*?)`", refused)[1])
    done = world.json("send", world.ticket(), "--wait")
    assert (done["state"], done["fenced"]) == ("done", False)
    assert world.agent.ran_skill(world.model.requests[-1], "implement")
    assert "description:" not in world.model.requests[-1].text


def test_a_role_that_skips_the_trust_dialog_has_the_fence(world):
    world.agent.trust(world)
    world.agent.settings(world, context={})
    world.role("builder", args=["--skip-trust"])
    world.model.script(Write("other.py"))
    assert world.json("send", world.ticket(), "--wait")["fenced"]
    assert "outside your footprint" in world.model.tool_results[-1]
    assert (world.home / ".gemini/trustedFolders.json").read_text() == "{}"


def test_a_first_turn_that_it_dropped_is_resumed_and_an_interrupted_command_is_no_new_turn(world):
    world.model.script(Fail(400, "API key not valid"))
    world.run("send", world.ticket(), "--wait", code=5)
    world.reboot()
    world.run("resume", ID)
    world.model.script(Shell(f"touch {world.root}/running; sleep 300"))
    world.run("resubmit", ID)
    until((world.root / "running").exists)
    assert world.model.copies("Dispatch-Id") == 1
    stopped = world.json("interrupt", ID)
    assert (stopped["state"], stopped["turn"]) == ("interrupted", 2)
    assert world.json("say", ID, "go on", "--turn", 3, "--wait")["state"] == "done"


def test_an_empty_refusal_that_the_retry_gets_past_is_no_failure(world):
    world.model.script(Refuse(""), Say("at the second try"))
    done = world.json("send", world.ticket(), "--wait")
    assert (done["state"], done["reply"]) == ("done", "at the second try")


def test_a_pane_that_is_killed_in_mid_command_is_not_done(world):
    world.model.script([Say("Running it."), Shell(f"touch {world.root}/running; sleep 300")])
    pane = world.json("send", world.ticket())["pane"]
    until((world.root / "running").exists)
    world.tmux("kill-pane", "-t", pane)
    world.await_state(ID, "gone")
    until(lambda: not any(RUNTIME.is_process(argv(one.pid)) for one in world.processes()))
    assert "(done)" not in world.json("status", ID, code=None)["detail"]
    assert world.json("resume", ID)["state"] == "interrupted"


def test_a_last_reply_is_no_end_if_the_pane_dies_before_it_comes_to_rest(world):
    hook = {"type": "command", "command": f"touch {world.root}/replied; sleep 50"}
    world.agent.settings(world, hooks={"AfterAgent": [{"hooks": [hook]}]})
    pane = world.json("send", world.ticket())["pane"]
    until((world.root / "replied").exists)
    world.tmux("kill-pane", "-t", pane)
    assert "(done)" not in world.await_state(ID, "gone")["detail"]
    until(lambda: not any(RUNTIME.is_process(argv(one.pid)) for one in world.processes()))
    assert world.json("resume", ID)["state"] == "interrupted"


def test_trusting_the_parent_folder_as_advised_covers_later_worktrees(world):
    world.agent.trust(world, world.repo)
    world.write(world.repo / ".gemini/.gitignore", "cache\n")
    world.git("add", ".")
    world.git("commit", "-qm", "Ignore a cache")
    theirs = world.home / ".gemini/extensions/theirs"
    world.write(theirs / "gemini-extension.json", '{"name": "theirs", "version": "1.0.0"}')
    world.write(theirs / "GEMINI.md", "Their context 4711.")
    stalled = world.json("send", world.ticket(), code=4)
    assert 'choose "Trust parent folder"' in stalled["detail"]
    world.press(stalled["pane"], "2")
    assert world.json("resubmit", ID, "--when-ready", 60, "--wait")["fenced"]
    assert "Their context 4711." in json.dumps(world.model.requests[-1].body)
    assert world.json("send", world.ticket("T-2"), "--wait")["state"] == "done"


def test_run_goes_on_once_a_person_has_trusted_the_folder_and_starts_nothing_at_a_usage_limit(world):
    world.agent.trust(world, world.repo)
    world.role("builder", delivers="commits")
    world.model.script(Fail(429, "You have exhausted your daily quota. Please retry in 7200s."))
    file = backlog(world, "A", "B")
    run = world.spawn("run", file, "--unchecked", "--max", 1, "--timeout", 75)
    read_until(run, "builder-a: blocked: trust dialog")
    pane = world.json("status", "builder-a", code=None)["pane"]
    world.press_until(pane, "Enter", lambda screen: "Do you trust" not in screen)
    read_until(run, "Usage limit reached")
    run.send_signal(signal.SIGINT)
    run.communicate()
    assert world.model.copies("Build A.") == 1
    waiting = world.json("run", file, "--unchecked", "--timeout", 0, code=7)[1]
    assert waiting["detail"] == "builder-a is at the usage limit of gemini"
