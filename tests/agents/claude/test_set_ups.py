"""Claude Code as people set it up and use it."""

import json
import time

import pytest
from rig.model import Hold, Say, Shell, Tool, Write
from rig.world import until

ID = "builder-t-1"


def test_a_usage_limit_parks_the_turn_until_it_is_interrupted(world):
    world.agent.subscribe(world)
    lifts_at = int(time.time()) + 3600
    world.model.script(world.agent.usage_limit(lifts_at))
    world.run("send", world.ticket(), code=None)
    parked = world.await_state(ID, "parked")
    assert parked["resumes_at"] == time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(lifts_at))
    assert world.json("wait", ID, "--parked-after", 0, "--timeout", 1, code=None)["timed_out"]
    assert world.watchers()

    stopped = world.json("interrupt", ID, code=None)
    assert stopped["state"] == "interrupted"
    assert stopped["resumes_at"] is None


def bind(world, bindings):
    keys = {"bindings": [{"context": "Chat", "bindings": bindings}]}
    world.write(world.home / ".claude/keybindings.json", json.dumps(keys))


def test_a_launch_delivers_with_enter_bound_to_a_newline_and_a_screen_reader(world):
    bind(world, {"enter": "chat:newline", "ctrl+s": "chat:submit"})
    world.agent.settings(world, axScreenReader=True)
    assert world.json("send", world.ticket(), "--wait")["state"] == "done"
    assert world.agent.ran_skill(world.model.requests[0], "implement")
    assert world.json("say", ID, "Two\nlines.", "--wait")["state"] == "done"
    assert world.json("say", ID, "/clear", "--wait")["state"] == "done"


def test_a_pane_in_screen_reader_mode_is_refused_by_the_settings_name(world):
    world.agent.settings(world, axScreenReader=True)
    pane = world.window(world.agent.by_hand(world), world.worktree())
    world.see(pane, "\n$")
    assert "axScreenReader" in world.run("send", world.brief(), "--pane", pane, code=3).stderr


def test_a_launch_that_saves_no_transcript_is_refused_by_the_variables_name(world):
    world.env["CLAUDE_CODE_SKIP_PROMPT_HISTORY"] = "1"
    assert "CLAUDE_CODE_SKIP_PROMPT_HISTORY" in world.run("send", world.ticket(), code=2).stderr
    assert world.model.requests == []
    assert world.markers() == []


def test_the_left_arrow_leaves_a_launched_conversation_in_its_pane(world):
    pane = world.json("send", world.ticket(), "--wait")["pane"]
    world.press(pane, "Left")
    world.type(pane, "typed here")
    world.press(pane, "Enter")
    until(lambda: world.json("status", ID, code=None)["turn"] == 2)
    assert "moved to the background" not in world.screen(pane)


@pytest.mark.parametrize(
    "steps", [[Say("finished")], [Shell("true"), Say("finished")]], ids=["reply", "tool"]
)
def test_a_conversation_is_followed_into_the_background(world, steps):
    pane = world.start_agent()
    world.model.script(hold := Hold(steps[0]), *steps[1:])
    world.run("send", world.brief(), "--pane", pane)
    assert hold.reached.wait(30)
    world.press(pane, "Left")
    world.see(pane, "Backgrounding")
    hold.release()
    done = world.json("wait", ID, "--timeout", 30)
    assert (done["state"], done["turn"], done["reply"]) == ("done", 1, "finished")

    world.see(pane, "describe a task")
    assert "list of sessions" in world.run("say", ID, "Next.", code=3).stderr
    world.press_until(pane, "Enter", world.agent.is_ready)
    done = world.json("say", ID, "Next.", "--wait", "--when-ready", 10)
    assert (done["state"], done["turn"]) == ("done", 2)

    world.tmux("kill-pane", "-t", pane)
    world.await_state(ID, "gone")
    assert "open in another process" in world.run("resume", ID, code=1).stderr


def test_resume_continues_a_conversation_that_a_person_began_with_clear(world):
    pane = world.json("send", world.ticket(spec="Build it (marker 4711)."), "--wait")["pane"]
    until(lambda: not world.watchers())
    world.type(pane, "/clear")
    world.press(pane, "Enter")
    until(lambda: "marker 4711" not in world.screen(pane))
    world.model.script(Say("noted 0815"))
    world.type(pane, "a new subject")
    world.press(pane, "Enter")
    transcripts = world.home / ".claude/projects"
    until(lambda: any("noted 0815" in path.read_text() for path in transcripts.glob("*/*.jsonl")))
    world.kill_tmux()
    until(lambda: not list(world.home.glob(".claude/sessions/*.json")))

    world.run("resume", ID, code=None)
    world.run("say", ID, "Carry on.", "--wait")
    assert "a new subject" in world.model.requests[-1].text
    assert "marker 4711" not in world.model.requests[-1].text


def test_a_worktree_beside_the_checkout_has_the_repositorys_trust(world):
    done = world.json("send", world.ticket(), "--wait")
    assert done["state"] == "done"
    assert done["worktree"] == str(world.trees / ID)


def test_the_panel_of_changes_is_no_part_of_a_question_or_a_draft(world):
    world.agent.use_defaults(world)
    options = [{"label": label, "description": "A store."} for label in ("Redis", "Disk")]
    question = {"question": "Which cache?", "header": "Cache", "options": options, "multiSelect": False}
    ask = Hold(Tool("AskUserQuestion", {"questions": [question]}))
    # So long a change fills the panel, down beside the dialog.
    path = world.trees / ID / "src/app.py"
    world.model.script(Tool("Read", {"file_path": str(path)}), Write(path, "line\n" * 80), ask)
    pane = world.json("send", world.ticket(footprint=["src/app.py"]))["pane"]
    world.see(pane, "1 file changed")
    ask.release()
    dialog = world.json("wait", ID, code=6)["dialog"]
    assert (dialog["text"], dialog["options"]) == ("Which cache?", ["Redis", "Disk"])
    world.run("answer", ID, "Disk")
    assert world.json("wait", ID)["state"] == "done"
    assert world.json("say", ID, "Next.", "--wait")["state"] == "done"
