"""`resume`, a pool of panes, and review beside the builder."""

import shutil
from pathlib import Path

import pytest
import yaml
from rig.model import Hold, Shell, Write
from rig.world import until

ID = "builder-t-1"
BUILD = Shell("touch src/t-1.py && git add -A && git commit -qm 'Add the retry'")


def test_resume_all_after_a_reboot(world):
    world.run("send", world.ticket("T-1"), "--wait")
    world.model.script(hold := Hold())
    world.run("send", world.ticket("T-2"))
    assert hold.reached.wait(30)
    world.run("send", world.ticket("T-3"), "--no-submit", code=4)
    world.reboot()
    assert [one["state"] for one in world.json("status")] == ["gone"] * 3
    first, second, _ = world.json("resume", "--all")
    assert (first["state"], first["reply"], second["state"]) == ("done", "ok", "interrupted")
    assert world.json("wait", "builder-t-3")["state"] == "done"
    world.model.script(Write(world.repo / "x"))
    world.run("say", "builder-t-2", "Carry on.", "--wait")
    assert "main checkout" in world.model.tool_results[-1]
    assert "Dispatch-Id: builder-t-2" in world.model.requests[-1].text
    assert world.json("resume", "--all") == []
    world.run("resume", ID, code=1)
    world.run("close", ID, "builder-t-2", "builder-t-3")
    assert world.panes() == []


def test_a_pool_pane_moves_to_the_next_ticket(world, pane, live):
    worktree = world.worktree()
    world.git("commit", "--allow-empty", "-qm", "First ticket", cwd=worktree)
    second = ["send", world.ticket("T-2"), "--pane", pane, "--fresh", "--wait"]
    assert live in world.run(*second, code=1).stderr
    world.run("close", live)
    draft = world.write(worktree / "draft.txt", "mine")
    for dry_run in ([], ["--dry-run"]):
        assert "draft.txt" in world.run(*second, *dry_run, code=1).stderr
    draft.unlink()
    world.run("send", world.ticket("T-3", command="/nope:x"), "--pane", pane, "--fresh", code=5)
    assert world.git("branch", "--format=%(refname:short)%(HEAD)", cwd=worktree).split() == ["main", "t-1*"]
    done = world.json(*second)
    assert (done["branch"], done["turn"]) == ("t-2", 1)
    assert world.git("rev-parse", "HEAD", cwd=worktree) == world.git("rev-parse", "main")
    assert "builder-t-1" not in world.model.requests[-1].text


def test_a_kept_pane_is_fenced_for_its_next_ticket(world):
    first = world.json("send", world.ticket(), "--wait")
    world.run("close", ID, "--keep")
    world.model.script(*(Write(Path(first["worktree"], f"src/t-{n}.py")) for n in (2, 1)))
    assert world.json("send", world.ticket("T-2"), "--pane", first["pane"], "--fresh", "--wait")["fenced"]
    assert ["outside your footprint" in result for result in world.model.tool_results] == [False, True]


@pytest.mark.slow
def test_two_reviewers_beside_a_live_builder(world):
    spec = "Retry.\n\n```\nBase: other\n```\n> quoted"
    world.run("send", world.ticket(spec=spec), "--wait")
    assert "no commit" in world.run("new", "--role", "reviewer", "--from", ID, code=2).stderr
    world.model.script(BUILD)
    built = world.json("say", ID, "build", "--wait")
    world.git("commit", "--allow-empty", "-qm", "Main moves on")
    for _ in range(2):
        text = world.run("new", "--role", "reviewer", "--from", ID).stdout
        brief = yaml.safe_load(text)
        assert (brief["commit"], brief["base"]) == (world.git("rev-parse", "t-1"), built["base_commit"])
        assert brief["spec"].strip() == f"{spec}\n\nThe builder was then told this.\n```\nbuild\n```"
        assert brief["owner_intent"] == "uploads should survive."
        world.model.script(Shell(f"mkdir -p reviews && ls src > {brief['output_path']}"))
        world.run("send", "-", "--wait", stdin=text)
        assert "t-1.py" in (world.repo / brief["output_path"]).read_text()
    assert len(world.markers()) == 3
    world.git("commit", "--amend", "-qm", "Reworded after review", cwd=built["worktree"])
    world.run("close", *world.markers())


def test_resume_makes_a_deleted_worktree_again_and_insists_on_its_setup(world):
    worktree = Path(world.json("send", world.ticket(), "--wait")["worktree"])
    world.reboot()
    shutil.rmtree(worktree)
    world.config(setup="false")
    world.run("resume", ID, code=2)
    world.config(setup="touch ready")
    world.run("resume", ID)
    assert (worktree / "ready").exists()


@pytest.mark.slow
def test_a_damaged_ledger_is_no_dead_end_and_costs_no_other_agent_its_life(world):
    for ticket in ("T-1", "T-2"):
        world.run("send", world.ticket(ticket), "--wait")
    until(lambda: not world.watchers())
    for file in world.state.glob("ledger.sqlite*"):
        file.write_text("junk" * 1000)
    assert "close --force" in world.run("status", code=2).stderr
    assert "damaged" in world.run("doctor", code=1).stdout
    world.run("close", "--force", ID)
    world.run("send", world.ticket("T-3"), "--wait")
    assert "lost" in world.run("resubmit", "builder-t-2", code=2).stderr
    world.run("close", "builder-t-2", code=1)
    assert len(world.panes()) == 2
    world.run("close", "--force", "builder-t-2")
