"""A dispatch on another host works as a local one does, and its work comes home."""

import pytest
from rig.backlogs import NO_BUG, builds, commit, script, subjects, told
from rig.hosts import FarHost
from rig.model import Hold, Say, Shell
from rig.world import until

ID = "builder-t-1"
pytestmark = pytest.mark.slow


@pytest.fixture
def box(world):
    with FarHost(world) as box:
        world.role("builder", delivers="commits")
        world.config(hosts={"box": box.entry}, checks={"tests": NO_BUG})
        yield box


def send(world, *args, code=0, **fields):
    return world.json("send", world.ticket(**fields), "--host", "box", *args, code=code)


def commit_on_main(world, path, text):
    world.write(world.repo / path, text)
    world.sh("sh", "-c", "git add -A && git commit -qm Theirs")


def test_work_is_done_there_from_an_unpushed_base_and_lands_at_home(world, box):
    far = box.world
    far.git("branch", "t-1")
    before = far.git("for-each-ref", "refs/heads")
    commit_on_main(world, "unpushed.txt", "BUG\n")
    builds(world, "T-1", commit("echo fine > src/t-1.py", "Mend"), command="cp unpushed.txt src/t-1.py")
    done = send(world, "--wait")
    assert (done["host"], done["reachable"], done["turn"], done["commits"]) == ("box", True, 2, 2)
    assert done["worktree"] == str(far.trees / ID)
    assert world.git("show", "t-1:src/t-1.py") == "fine"
    assert "Built." in world.run("peek", ID).stdout
    assert "+fine" in world.run("diff", ID).stdout
    assert world.json("land", ID)["landed"] == world.git("rev-parse", "main")
    assert subjects(world) == ["Theirs", "T-1", "Mend"]
    assert (world.markers(), far.markers(), world.panes(), far.panes()) == ([], [], [], [])
    assert (far.git("for-each-ref", "refs/heads"), far.git("status", "--porcelain")) == (before, "")
    assert "+fine" in world.run("diff", ID).stdout
    assert [turn["state"] for turn in world.json("log", ID)["dispatches"][0]["turns"]] == [
        "incomplete",
        "done",
    ]
    assert [one["event"] for one in world.json("audit")] == ["dispatch", "send-back", "land", "close"]
    assert box.connections == 1


def test_a_conflict_at_home_is_mended_there_with_the_target_as_it_is_now(world, box):
    builds(world, "T-1", commit("git merge $(git branch -r --list 'home-*/main'); echo both > src/t-1.py"))
    send(world, "--wait")
    commit_on_main(world, "src/t-1.py", "theirs\n")
    turned_away = world.json("land", ID, code=5)
    assert "conflicts with home-" in turned_away["detail"]
    assert world.json("status", ID, code=None)["state"] == "incomplete"
    world.run("say", ID, "Bring it in.", "--wait")
    world.run("land", ID)
    assert (world.repo / "src/t-1.py").read_text() == "both\n"


def test_inputs_go_and_the_output_and_unsaved_work_come_home(world, box):
    world.role("builder")
    world.write(world.repo / "plan.md", "The plan.\n")
    world.write(world.repo / ".gitignore", "*.env\n")
    world.sh("sh", "-c", "git add .gitignore && git commit -qm Ignore")
    script(world, "T-1", Shell("cp plan.md report.md; echo 1 > src/t-1.py; echo 2 > a.env"))
    send(world, "--wait", inputs=["plan.md"], output_path="report.md")
    assert (world.repo / "report.md").read_text() == "The plan.\n"
    assert "uncommitted" in world.run("close", ID, code=1).stderr
    closed = world.json("close", ID, "--force")
    assert world.git("show", f"{closed['saved'][0]}:src/t-1.py") == "1"
    assert (closed["set_aside_in"][:4], closed["set_aside"]) == ("box:", ["a.env"])


def test_a_lost_connection_decides_nothing_and_wait_reconnects(world, box):
    hold = Hold(commit("echo 1 > src/t-1.py"))
    script(world, "T-1", hold)
    send(world)
    until(hold.reached.is_set)
    box.stop()
    hold.release()
    box.world.await_state(ID, "done")
    lost = world.json("status", ID)
    assert (lost["state"], lost["reachable"]) == ("working", False)
    assert ID in world.run("send", world.ticket(), code=1).stderr
    assert "--force" in world.run("close", ID, code=3).stderr
    waiter = world.spawn("wait", ID)
    box.start()
    assert waiter.wait(60) == 0


def test_a_host_that_is_down_leaves_no_claim_and_one_that_is_lost_is_given_up(world, box):
    builds(world, "T-1")
    send(world, "--wait")
    box.stop()
    assert "cannot be reached" in send(world, ticket="T-2", code=3)["error"]
    assert "Left there" in world.run("close", ID, "--force").stdout
    assert (world.markers(), world.git("branch", "--format=%(refname:short)").split()) == (
        [],
        ["main", "t-1"],
    )
    world.run("land", ID)


def test_it_is_steered_by_its_id(world, box):
    hold = Hold()
    script(world, "T-1", Shell("true"), hold, commit("touch other.txt && git add other.txt"), Say("Done."))
    send(world)
    until(hold.reached.is_set)
    assert world.json("interrupt", ID, code=None)["state"] == "interrupted"
    box.world.kill_tmux()
    assert world.json("status", ID, code=None)["state"] == "gone"
    world.run("resume", ID, code=None)
    world.run("say", ID, "Go on.", "--no-submit", "--add-footprint", "other.txt", code=4)
    assert world.json("resubmit", ID, "--wait")["footprint"] == ["src/t-1.py", "other.txt"]
    assert world.json("check", ID)["checks"][0]["passed"]
    assert told(world, "T-1").count("Go on.") == 1
    assert "Go on" not in box.commands
