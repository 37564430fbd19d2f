import os
import signal

from rig.model import Hold, Say
from rig.world import until

ID = "builder-t-1"


def test_wait_right_after_say_waits_for_that_turn(world, live):
    world.model.script(hold := Hold(Say("second")))
    world.run("say", live, "next")
    assert world.json("wait", live, "--timeout", 0.2, code=7)["reply"] is None
    hold.release()
    assert world.json("wait", live)["reply"] == "second"


def test_one_watcher_which_is_replaced_when_dead_and_ends_with_its_turn(world, pane):
    world.model.script(hold := Hold())
    first = world.json("send", world.brief(), "--pane", pane)["watcher_pid"]
    assert {world.json("status", ID)["watcher_pid"] for _ in range(3)} == {first}
    (watcher,) = world.watchers()
    assert (watcher.pid, watcher.cwd(), os.getsid(first) != os.getsid(0)) == (first, "/", True)
    os.kill(first, signal.SIGKILL)
    until(lambda: not world.watchers())
    assert [process.wait(30) for process in [world.spawn("status") for _ in range(4)]] == [0] * 4
    assert [process.pid for process in world.watchers()] == [world.json("status", ID)["watcher_pid"]]
    hold.release()
    until(lambda: world.tmux("show", "-pv", "-t", pane, "@dispatch_state") == "done")
    until(lambda: not world.watchers())


def test_the_watcher_ends_with_its_pane(world, pane):
    world.model.script(Hold())
    world.run("send", world.brief(), "--pane", pane)
    world.tmux("kill-pane", "-t", pane)
    until(lambda: not world.watchers())
    assert "resume" in world.json("wait", ID, code=5)["detail"]


def test_a_turn_pasted_with_raw_tmux_is_shown_as_not_gated_and_watched(world, pane, live):
    world.model.script(hold := Hold())
    world.type(pane, "skip the gate")
    world.press(pane, "Enter")
    assert hold.reached.wait(30)
    typed = world.await_state(live, "working")
    assert (typed["turn"], typed["gated"], bool(typed["watcher_pid"])) == (2, False, True)
    assert "not gated" in world.run("status").stdout
