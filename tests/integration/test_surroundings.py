"""Sandboxes, and tmux as people set it up."""

import json
import subprocess
import sys

import pytest
from rig.model import Hold
from rig.world import COMMAND, until

ID = "builder-t-1"
# Run by `python -c`. Not every machine lets a test make a real namespace.
IN_A_SANDBOX = """
import os, runpy, sys, psutil
from dispatcher.system import processes

class Unseen(psutil.Process):
    def __init__(self, pid=None):
        if pid not in (None, os.getpid()):
            raise psutil.NoSuchProcess(pid)
        super().__init__(pid)

psutil.Process = Unseen
processes.our_namespace = lambda: "pid:[1]"
sys.argv.pop(0)
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def sandboxed(world, *args):
    argv = [sys.executable, "-c", IN_A_SANDBOX, COMMAND, *args]
    return subprocess.run(argv, cwd=world.repo, env=world.env, capture_output=True, text=True)


def store_namespace(world, namespace):
    path = world.state / f"markers/{ID}.json"
    marker = json.loads(path.read_text())
    marker["agent"]["namespace"] = namespace
    path.write_text(json.dumps(marker))


@pytest.mark.parametrize("is_named", [True, False])
def test_a_look_from_another_pid_namespace_changes_nothing(world, is_named):
    world.model.script(hold := Hold())
    world.run("send", world.ticket())
    assert hold.reached.wait(30)
    for watcher in world.watchers():
        watcher.kill()
    until(lambda: not world.watchers())
    if not is_named:
        store_namespace(world, "")

    seen = json.loads(sandboxed(world, "status", ID, "--json").stdout)
    assert seen["state"] == "working"
    assert "last recorded" in seen["warnings"][0]
    assert world.watchers() == []
    assert "nothing was changed" in sandboxed(world, "close", ID, "--force").stderr
    assert "nothing was changed" in sandboxed(world, "resume", ID).stderr
    hold.release()
    assert world.json("wait", ID)["state"] == "done"


def test_an_agent_whose_container_has_ended_is_gone(world):
    world.run("send", world.ticket(), "--wait")
    world.reboot()
    store_namespace(world, "pid:[2]")
    assert world.json("status", ID, code=None)["state"] == "gone"


def test_a_launch_outlasts_destroy_unattached(world):
    world.write(world.home / ".tmux.conf", "set -g destroy-unattached on\n")
    assert world.json("send", world.ticket(), "--wait")["state"] == "done"
    assert world.tmux("show-options", "-gv", "destroy-unattached") == "on"


def test_a_small_client_leaves_the_agents_room(world):
    def height(pane):
        return world.tmux("display-message", "-p", "-t", pane, "#{pane_height}")

    first = world.json("send", world.ticket(), "--wait")["pane"]
    attach = f"TMUX= tmux attach -t {first}"
    # A second tmux window is the small terminal.
    world.tmux("new-session", "-d", "-s", "phone", "-x", "40", "-y", "10", attach)
    until(lambda: int(height(first)) <= 10)
    second = world.json("send", world.ticket("T-2"), "--wait")["pane"]
    assert height(second) == "48"
    world.run("say", ID, "Go on.", "--wait")
    assert height(first) == "48"
