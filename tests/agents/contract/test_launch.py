from pathlib import Path

import yaml
from rig.model import CutOff, Hold, Refuse, Say, Shell, Write
from rig.world import World

ID = "builder-t-1"


def test_launch_fence_verify_resume_and_close(world):
    worktree = world.trees / ID
    world.model.script(
        Write(worktree / "src/t-1.py"),
        Shell("git add -A && git commit -qm Retry"),
        Say("committed"),
    )
    done = world.json("send", world.ticket(spec="Build it (marker 4711)."), "--wait")
    assert (done["state"], done["commits"], done["dirty"]) == ("done", 1, False)
    assert (done["runtime"], done["fenced"]) == (world.agent.name, world.agent.fenced)
    assert world.agent.ran_skill(world.model.requests[0], "implement")
    assert world.git("status", "--porcelain") == ""
    assert world.git("show", "--name-only", "--format=", "t-1") == "src/t-1.py"

    if world.agent.fenced:
        world.model.script(Write(worktree / "other.py"), Write(world.repo / "main.py"))
        world.run("say", ID, "stray", "--wait")
        assert "outside your footprint" in world.model.tool_results[-2]
        assert "main checkout" in world.model.tool_results[-1]
        assert not (worktree / "other.py").exists()
        assert not (world.repo / "main.py").exists()
    world.model.script(Shell("touch sneaked.py"))
    incomplete = world.json("say", ID, "sneak", "--wait", code=5)
    assert incomplete["state"] == "incomplete"
    assert "sneaked.py" in incomplete["detail"]

    world.model.script(hold := Hold())
    world.run("say", ID, "a long job", "--add-footprint", "sneaked.py")
    assert hold.reached.wait(30)
    world.kill_tmux()
    world.await_state(ID, "gone")
    resumed = world.json("resume", ID)
    assert resumed["state"] == "interrupted"
    carried_on = world.json("say", ID, "Carry on.", "--wait")
    assert (carried_on["state"], carried_on["fenced"]) == ("done", world.agent.fenced)
    assert world.model.requests[-1].text.count("marker 4711") == 1

    assert world.json("say", ID, "/clear", "--wait")["state"] == "done"
    assert "sneaked.py" in world.run("close", ID, code=1).stderr
    (saved,) = world.json("close", ID, "--force")["saved"]
    assert "sneaked.py" in world.git("ls-tree", "--name-only", saved)
    assert (world.panes(), world.markers(), worktree.exists()) == ([], [], False)


def test_two_researchers_at_once_keep_their_receipts_and_their_quotas(world):
    defaults = {"thread_id": "q", "tool_quota": 3, "write_budget": 1, "pacing_instruction": "Now write."}
    briefs = [
        {"role": f"Angle {name}", "criteria": ["Cites."], "output_path": f"notes/{name}.md"} for name in "ab"
    ]
    fleet = world.write(world.root / "fleet.yaml", yaml.safe_dump({"defaults": defaults, "briefs": briefs}))
    for name in "ab":
        output = world.trees / f"q-{name}/notes/{name}.md"
        steps = [Shell(f"touch {world.root}/{name}{number}") for number in range(3)]
        world.model.script(*steps, Write(output, f"report {name}"), Say(f"from {name}"), when=f"Angle {name}")
    results = world.json("fleet", fleet, "--wait")
    assert [(one["id"], one["state"], one["reply"]) for one in results] == [
        ("q-a", "done", "from a"),
        ("q-b", "done", "from b"),
    ]
    assert Path(world.repo, "notes/b.md").read_text().strip() == "report b"
    ran = sorted(path.name for path in world.root.glob("[ab][0-9]"))
    assert ran == (["a0", "a1", "b0", "b1"] if world.agent.fenced else ["a0", "a1", "a2", "b0", "b1", "b2"])
    world.run("fleet", fleet, "--close")
    assert world.markers() == []


def test_a_resumed_and_kept_pane_takes_the_next_ticket_afresh(world):
    world.run("send", world.ticket(spec="First (marker 4711)."), "--wait")
    world.kill_tmux()
    world.await_state(ID, "gone")
    pane = world.json("resume", ID)["pane"]
    world.run("close", ID, "--keep")
    done = world.json("send", world.ticket("T-2"), "--pane", pane, "--fresh", "--wait")
    assert (done["state"], done["branch"], done["fenced"]) == ("done", "t-2", world.agent.fenced)
    assert world.agent.ran_skill(world.model.requests[-1], "implement")
    assert "4711" not in world.model.requests[-1].text


def test_a_reply_that_is_cut_off_or_refused_fails_its_turn_and_no_other(world):
    # Several times over, since some agents ask again.
    world.model.script(*[CutOff("half of")] * 8)
    assert world.json("send", world.ticket(), "--wait", code=5)["state"] == "failed"
    world.model.forget_scripts()
    world.model.script(*[Refuse("I would rather")] * 8)
    assert world.json("say", ID, "Go on.", "--wait", code=5)["state"] == "failed"
    world.model.forget_scripts()
    assert world.json("say", ID, "Try again.", "--wait")["state"] == "done"


def test_a_launch_holds_on_claude_codes_default_settings():
    with World("claude") as world:
        world.agent.use_defaults(world, "git add", "git commit", "touch")
        test_launch_fence_verify_resume_and_close(world)
