from rig.model import Hold, Shell, Write
from rig.steps import research
from rig.world import until

ID = "builder-t-1"


def test_status_says_when_a_pane_has_no_fence(world, live):
    assert "no fence" in world.run("status").stdout
    world.agent.settings(world, disableAllHooks=True)
    sent = world.json("send", world.ticket("T-2"))
    assert (sent["fenced"], "no fence" in sent["warnings"][0]) == (False, True)


def test_a_grant_is_checked_logged_and_seen_at_once(world):
    world.run("send", world.ticket("T-2", footprint=["docs/**"]), "--wait")
    sent = world.json("send", world.ticket(), "--wait")
    assert "builder-t-2" in world.run("say", ID, "go", "--add-footprint", "docs/a.md", code=1).stderr
    world.run("say", ID, "go", "--add-footprint", "../x", code=2)
    world.model.script(Write(f"{sent['worktree']}/more.py"))
    done = world.json("say", ID, "go", "--add-footprint", "more.py", "--wait")
    assert (done["state"], done["dirty"], done["turn"]) == ("done", True, 2)
    assert ["more.py"] in [entry.get("paths") for entry in world.json("audit")]
    world.run("send", world.ticket("T-3", footprint=["more.py"]), code=1)


def test_a_turn_that_a_person_types_has_a_quota_of_its_own(world):
    world.model.script(Shell("true"), Write(world.trees / "q-a/notes/a.md"))
    pane = world.json("send", research(world, tool_quota=2, write_budget=1), "--wait")["pane"]
    until(lambda: not world.watchers())
    world.model.script(hold := Hold(Shell("echo counted anew")), Shell("true"), last := Hold())
    world.type(pane, "once more")
    world.press(pane, "Enter")
    until(
        lambda: any("once more" in file.read_text() for file in world.home.glob(".claude/projects/*/*.jsonl"))
    )
    hold.release()
    assert last.reached.wait(30)
    assert world.model.tool_results[-2] == "counted anew"
    assert "Stop reading and write." in world.model.tool_results[-1]
