"""`run --hosts` fills each host's slots, mends its tickets there, and decides nothing while one is lost."""

import json
import os
import signal

import pytest
from rig.backlogs import NO_BUG, backlog, builds, commit, outcomes, read_until, script, subjects, told
from rig.hosts import FarHost
from rig.model import Hold, Say, Shell
from rig.world import until

pytestmark = pytest.mark.slow


@pytest.fixture
def box(world):
    with FarHost(world) as box:
        world.role("builder", delivers="commits")
        world.config(hosts={"box": box.entry | {"slots": 1}, "local": {"slots": 1}}, checks={"tests": NO_BUG})
        yield box


def sent_to(world):
    return [(one["id"], one.get("host")) for one in world.json("audit") if one["event"] == "dispatch"]


def test_each_host_is_filled_and_what_land_turns_away_is_mended_on_its_host(world, box):
    there, here = Hold(commit("echo 1 > src/t-1.py", "T-1")), Hold(commit("echo 2 > src/t-2.py", "T-2"))
    mend = commit("git merge $(git branch -r --list 'home-*/main'); echo both > src/t-1.py", "Merge")
    script(world, "T-1", there, Say("Built."), mend)
    script(world, "T-2", here)
    run = world.spawn("run", backlog(world, "T-1", "T-2"), "--hosts", "box,local", "--json")
    until(lambda: there.reached.is_set() and here.reached.is_set(), 60)
    world.write(world.repo / "src/t-1.py", "theirs\n")
    world.sh("sh", "-c", "git add -A && git commit -qm Theirs")
    box.stop()
    read_until(run, "builder-t-1: unreachable")
    there.release()
    here.release()
    read_until(run, "builder-t-2: landed")
    box.world.await_state("builder-t-1", "done")
    assert "T-1" not in subjects(world)
    box.start()
    out, said = run.communicate(timeout=90)
    assert outcomes(json.loads(out)) == {"T-1": "landed", "T-2": "landed"}, said
    assert (world.repo / "src/t-1.py").read_text() == "both\n"
    assert sorted(sent_to(world)) == [("builder-t-1", "box"), ("builder-t-2", None)]
    assert (world.markers(), box.world.markers()) == ([], [])


def test_a_host_that_cannot_work_costs_no_ticket_and_a_lost_send_is_repeated_there(world, box):
    builds(world, "T-1")
    file = backlog(world, "T-1")
    assert "no host 'bx'" in world.run("run", file, "--hosts", "bx", code=2).stderr
    box.stop()
    (down,) = world.json("run", file, "--hosts", "box", code=3)
    assert (down["outcome"], "box cannot be reached" in down["detail"]) == ("queued", True)
    box.start()
    (bare,) = world.json("run", file, "--hosts", "box", "--runtime", "gemini", code=3)
    assert (bare["outcome"], "is not installed" in bare["detail"]) == ("queued", True)

    began, go_on = world.root / "began", world.root / "go-on"
    pause = f"touch {began}; until [ -e {go_on} ]; do sleep 0.1; done"
    setup = f'if [ "$HOME" = {box.world.home} ]; then {pause}; fi'
    world.config(hosts={"box": box.entry, "local": {"slots": 1}}, checks={"tests": NO_BUG}, setup=setup)
    run = world.spawn("run", file, "--hosts", "box,local", "--json")
    until(began.exists, 60)
    box.stop()
    read_until(run, "builder-t-1: unreachable")
    go_on.touch()
    box.start()
    out, said = run.communicate(timeout=90)
    assert outcomes(json.loads(out)) == {"T-1": "landed"}, said
    assert sent_to(world) == [("builder-t-1", "box")]
    assert told(world, "T-1").count("Build T-1.") == 1


def test_the_reviewer_of_landed_work_goes_although_its_send_was_killed(world, box):
    builds(world, "T-1")
    file = backlog(world, "T-1")
    world.run("run", file, "--no-land")
    began, go_on = world.root / "began", world.root / "go-on"
    pause = f"#!/bin/sh\ntouch {began}; until [ -e {go_on} ]; do sleep 0.1; done\n"
    world.write(box.world.repo / ".git/hooks/post-checkout", pause).chmod(0o755)
    run = world.spawn("run", file, "--hosts", "box", "--review")
    until(began.exists, 60)
    os.killpg(run.pid, signal.SIGKILL)
    run.communicate()
    go_on.touch()
    world.run("land", "builder-t-1")
    assert world.markers() == ["reviewer-t-1"]
    world.run("run", file)
    assert (world.markers(), box.world.markers()) == ([], [])


def test_research_a_lost_agent_and_a_review_work_on_a_host(world, box):
    world.model.script(Shell("echo plan > plan.md"), when="Thread-Id: R-1")
    hold = Hold()
    script(world, "T-1", hold, commit("cp plan.md src/t-1.py", "T-1"), Say("Built."))
    script(world, "T-1", Say("Verdict: ready."), role="reviewer")
    research = {"thread_id": "R-1", "role": "a planner", "criteria": ["Steps."], "output_path": "plan.md"}
    research |= {"tool_quota": 9, "write_budget": 2, "pacing_instruction": "Write now."}
    file = backlog(world, research, {"ticket": "T-1", "after": ["R-1"]})
    run = world.spawn("run", file, "--hosts", "box", "--review", "--onto", "night", "--json")
    until(lambda: hold.reached.is_set() or run.poll() is not None, 90)
    box.world.kill_tmux()
    out, said = run.communicate(timeout=120)
    assert run.returncode == 0, said
    assert outcomes(json.loads(out)) == {"R-1": "done", "T-1": "landed"}
    assert world.git("show", "night:src/t-1.py") == "plan"
    assert [host for _, host in sent_to(world)] == ["box", "box", "box"]
    assert (world.markers(), box.world.markers()) == ([], [])
