"""Claude Code's conversations, opened again."""

import json

from rig.model import Hold, Shell
from rig.world import until

ID = "builder-t-1"
BUILD = Shell("touch src/t-1.py && git add -A && git commit -qm 'Add the retry'")


def test_a_conversation_that_is_open_elsewhere_is_not_resumed_but_fresh_starts_anew(world):
    world.model.script(BUILD)
    sent = world.json("send", world.ticket(), "--wait")
    session = json.loads(next(world.home.glob(".claude/sessions/*.json")).read_text())["sessionId"]
    world.run("say", ID, "an aside", "--wait")
    until(lambda: "an aside" in next(world.home.glob(".claude/projects/*/*.jsonl")).read_text())
    world.start_agent("own", "--resume", session, cwd=sent["worktree"])
    world.tmux("kill-pane", "-t", sent["pane"])
    world.await_state(ID, "gone")
    assert "open in another process" in world.run("resume", ID, code=1).stderr
    assert world.json("resume", ID, "--fresh")["turn"] == 3
    assert world.json("wait", ID)["commits"] == 1
    text = world.model.requests[-1].text
    assert (text.count("Dispatch-Id"), "Add the retry" in text, "an aside" in text) == (1, True, False)


def test_text_given_back_before_a_crash_is_not_doubled_by_resume(world):
    world.model.script(hold := Hold())
    world.run("send", world.ticket())
    assert hold.reached.wait(30)
    world.run("interrupt", ID)
    world.reboot()
    assert world.json("resume", ID)["warnings"] == []
    world.run("resubmit", ID)
    world.run("say", ID, "go on", "--wait")
    assert world.model.requests[-1].text.count("Dispatch-Id") == 1
