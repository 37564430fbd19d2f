"""A connection that is lost, or a command that is killed, loses nothing and does nothing twice."""

import contextlib
import json

import psutil
import pytest
from rig.backlogs import backlog, builds, commit, script
from rig.hosts import FarHost
from rig.kills import killed_at, turns_with
from rig.model import Hold, Say, Shell
from rig.world import until

ID = "builder-t-1"
pytestmark = pytest.mark.slow


@pytest.fixture
def box(world):
    with FarHost(world) as box:
        world.config(hosts={"box": box.mock_entry})
        yield box


def running(world, last_name):
    found = []
    for process in world.processes():
        with contextlib.suppress(psutil.Error):
            found += [word for word in process.cmdline() if word.endswith(last_name)]
    return found


def assert_nothing_is_left(world, box):
    assert (world.markers(), list(world.state.glob("hosts/[!.]*")), box.leftovers()) == ([], [], [])
    world.run("audit", "--verify")


@pytest.mark.parametrize("when", ["before", "during", "after"])
def test_a_repeat_after_a_cut_makes_one_turn(world, box, when):
    script(world, "T-1", Say("One."), Shell("echo 1 > src/t-1.py"), Say("Two."))
    commands = {"Send": ["send", world.ticket(), "--host", "box"], "Say": ["say", ID, "Go <on>."]}
    for verb, command in commands.items():
        box.misbehave(verb, when)
        assert "again" in world.run(*command, code=4).stderr
        world.run(*command, "--wait", code=None)
    assert (turns_with(world, f"Dispatch-Id: {ID}\n"), world.json("status", ID, code=None)["turn"]) == (
        [1],
        2,
    )
    box.misbehave("Close", when)
    box.misbehave("Forget", when)
    (saved,) = world.json("close", ID, "--force")["saved"]
    assert world.git("show", f"{saved}:src/t-1.py") == "1"
    assert_nothing_is_left(world, box)


def test_what_a_send_pushed_before_it_was_given_up_goes_with_the_next(world, box):
    box.misbehave("Send", "before")
    world.run("send", world.ticket(), "--host", "box", code=4)
    box.stop()
    world.run("close", ID, "--force")
    assert box.leftovers()
    box.start()
    world.run("send", world.ticket("T-2"), "--host", "box", "--wait")
    world.run("close", "builder-t-2")
    assert box.leftovers() == []


def test_a_close_whose_last_request_is_lost_is_finished_by_its_repeat(world, box):
    world.run("send", world.ticket(), "--host", "box", "--wait")
    # Each login gives the order anew, so that the retry is lost too.
    login = box.folder / "login"
    plain = login.read_text()
    login.write_text(plain.replace("\nexec ", f"\nprintf before > {box.folder}/next-Forget\nexec "))
    world.run("close", ID, code=4)
    login.write_text(plain)
    (box.folder / "next-Forget").unlink(missing_ok=True)
    world.run("close", ID)
    assert_nothing_is_left(world, box)


def test_run_gives_no_host_up_to_close_its_reviewer(world, box):
    world.role("builder", delivers="commits")
    builds(world, "A")
    script(world, "A", Say("Verdict: ready."), role="reviewer")
    login = box.folder / "login"
    plain = login.read_text()
    login.write_text(plain.replace("\nexec ", f"\nprintf before > {box.folder}/next-Close\nexec "))
    run = world.spawn("run", backlog(world, "A"), "--hosts", "box", "--review", "--unchecked")
    assert any("was lost" in line for line in run.stderr)
    assert "reviewer-a" in world.markers()
    login.write_text(plain)
    run.communicate()
    assert (run.returncode, box.world.markers()) == (0, [])


def kill_at(world, box, number, send_step, say_step, close_step):
    """Kill each command of one dispatch's life, and repeat it. Returns which had that many steps."""
    name = f"builder-t-{number}"
    send = ["send", world.ticket(f"T-{number}"), "--host", "box"]
    killed = [killed_at(world, "SIGKILL", send_step, *send)]
    again = world.run(*send, code=None)
    assert again.returncode == 0 or (again.returncode, name in again.stderr) == (1, True), again.stderr
    world.run("wait", name)
    say = ["say", name, f"follow-up <{number}>", "--turn", 2]
    killed.append(killed_at(world, "SIGKILL", say_step, *say))
    world.run(*say, "--wait")
    assert turns_with(world, f"Dispatch-Id: {name}\n") == turns_with(world, f"<{number}>") == [1]
    killed.append(killed_at(world, "SIGKILL", close_step, "close", name))
    if world.markers():
        world.run("close", name)
    assert_nothing_is_left(world, box)
    return killed


def test_a_repeat_after_a_kill_makes_one_turn(world, box):
    world.config(hosts={"box": box.entry})
    assert kill_at(world, box, 1, send_step=22, say_step=5, close_step=6) == [True, True, True]


def test_events_of_a_silent_link_come_home_once_with_no_command_running(world, box):
    notices = world.write(world.root / "notices", "")
    world.config(hosts={"box": box.entry}, notify=f"cat >> {notices}")
    hold = Hold(commit("echo 1 > src/t-1.py"))
    script(world, "T-1", hold)
    world.run("send", world.ticket(), "--host", "box")
    until(hold.reached.is_set)
    until(lambda: running(box.world, "guest"))
    for process in psutil.Process(box.sshd.pid).children(recursive=True):
        if process.name().startswith("sshd"):
            process.suspend()
    hold.release()
    until(lambda: '"done"' in notices.read_text())
    assert box.connections == 2
    box.cut()
    assert world.json("wait", ID, "--changed")["state"] == "done"
    until(lambda: not running(world, ".follower") and not running(box.world, "guest"))
    told = [json.loads(line) for line in notices.read_text().splitlines()]
    assert [(notice["host"], notice["state"]) for notice in told] == [("box", "working"), ("box", "done")]
