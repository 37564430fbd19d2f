"""`run` meets what people and agents do in the night."""

import json
import signal

import psutil
import pytest
from rig.backlogs import NO_BUG, backlog, builds, commit, outcomes, read_until, script, subjects
from rig.kills import turns_with
from rig.model import Fail, Hold, Shell
from rig.world import until

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def project(world):
    world.role("builder", delivers="commits")
    world.config(checks={"tests": NO_BUG})


def results_of(run):
    return json.loads(run.communicate()[0])


def leave_stalled(world):
    """Return a backlog whose one ticket has its brief in the composer, not yet submitted."""
    builds(world, "A")
    file = world.ticket("A")
    world.run("send", file, "--no-submit", code=4)
    return file


def test_a_stalled_submit_is_resubmitted(world):
    assert outcomes(world.json("run", leave_stalled(world))) == {"A": "landed"}
    assert world.model.copies("Build A.") == 1


def test_a_brief_that_a_reboot_kept_from_its_agent_arrives_once(world):
    file = leave_stalled(world)
    world.reboot()
    assert outcomes(world.json("run", file)) == {"A": "landed"}
    assert world.model.copies("Build A.") == 1


def test_a_blocked_agent_is_announced_and_keeps_its_slot_while_the_rest_goes_on(world):
    script(world, "A", Shell("true", ask=True), commit("echo A > src/a.py", "A"))
    hold = Hold(commit("echo B > src/b.py", "B"))
    script(world, "B", hold)
    builds(world, "C")
    run = world.spawn("run", backlog(world, *"ABC"), "--max", 2, "--json", "--timeout", 90)
    read_until(run, "builder-a: blocked: permission dialog")
    until(hold.reached.is_set)
    assert world.markers() == ["builder-a", "builder-b"]

    hold.release()
    read_until(run, "builder-c: landed")
    pane = world.json("status", "builder-a", code=None)["pane"]
    world.press(pane, "Enter")
    assert set(outcomes(results_of(run)).values()) == {"landed"}
    assert subjects(world) == ["B", "C", "A"]


def test_nothing_new_starts_on_a_runtime_that_is_at_its_usage_limit(world):
    script(world, "A", Fail(429, "You have hit your usage limit"))
    hold = Hold(commit("echo B > src/b.py", "B"))
    script(world, "B", hold)
    file = backlog(world, *"ABC")
    run = world.spawn("run", file, "--max", 2, "--timeout", 90)
    read_until(run, "a retry follows after 900 s")
    hold.release()
    read_until(run, "builder-b: landed")
    run.send_signal(signal.SIGINT)
    run.communicate()
    results = world.json("run", file, "--timeout", 0, code=7)
    assert results[2]["detail"] == "builder-a is at the usage limit of claude"
    assert turns_with(world, "Build C.") == []


def set_permissions(world, **rules):
    world.write(world.home / ".claude/settings.json", json.dumps({"permissions": rules}))


def test_a_role_that_cannot_commit_starts_nothing(world):
    set_permissions(world, allow=["Bash", "Edit", "Write"], deny=["Bash(git commit *)"])
    assert "the role builder owes commits" in world.run("run", backlog(world, "A"), code=1).stderr
    assert (world.markers(), world.model.requests) == ([], [])


def test_it_warns_of_a_role_that_will_stop_at_every_permission(world):
    file = backlog(world, "A")
    assert "will wait for you" not in world.run("run", file, "--dry-run").stderr
    set_permissions(world)
    warning = world.run("run", file, "--dry-run").stderr
    assert "the role builder will wait for you" in warning
    assert "permission" in warning


def test_a_persons_edit_in_the_way_is_kept_and_stops_that_ticket_alone(world):
    builds(world, "A", command="echo A > src/app.py")
    builds(world, "B")
    mine = world.write(world.repo / "src/app.py", "mine\n")
    file = backlog(world, {"ticket": "A", "footprint": ["src/app.py"]}, "B")
    results = world.json("run", file, code=5)
    assert outcomes(results) == {"A": "needs-you", "B": "landed"}
    assert "src/app.py" in results[0]["detail"]
    assert mine.read_text() == "mine\n"

    world.git("stash", "-q")
    world.run("run", file)
    assert subjects(world) == ["B", "A"]
    assert len(world.model.requests) == 4


def test_a_persons_red_commit_blames_no_agent_and_starts_nothing_until_it_is_mended(world):
    hold = Hold(commit("echo A > src/a.py", "A"))
    script(world, "A", hold)
    builds(world, "B")
    file = backlog(world, "A", "B")
    run = world.spawn("run", file, "--max", 1, "--json")
    until(hold.reached.is_set)
    world.sh("sh", "-c", "echo BUG > src/app.py && git commit -qam Red")
    hold.release()
    first, second = results_of(run)
    assert (first["outcome"], second["outcome"]) == ("needs-you", "queued")
    assert "main itself is red" in first["detail"]
    assert "main fails its checks" in second["detail"]

    world.sh("sh", "-c", "echo fine > src/app.py && git commit -qam Green")
    world.run("run", file)
    assert subjects(world) == ["Red", "Green", "A", "B"]
    assert len(world.model.requests) == 4


def test_ctrl_c_ends_a_landings_check_and_lands_nothing(world):
    pid_file = world.root / "check.pid"
    hangs_once = f"test ! -e src/a.py || test -e {pid_file} || {{ echo $$ > {pid_file}; exec sleep 300; }}"
    world.config(checks={"tests": {"run": hangs_once, "at": "land"}})
    builds(world, "A")
    file = backlog(world, "A")
    run = world.spawn("run", file)
    check = psutil.Process(int(until(lambda: pid_file.exists() and pid_file.read_text())))
    run.send_signal(signal.SIGINT)
    assert "carries on" in run.communicate(timeout=60)[1]
    until(lambda: check not in world.processes())
    assert subjects(world) == []
    assert outcomes(world.json("run", file)) == {"A": "landed"}
    assert len(world.model.requests) == 2
