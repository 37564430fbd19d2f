"""Killing a command at each of its steps, and recovering as a user would."""

import itertools
import subprocess
import sys

from rig.world import CHECKOUT, until


def killed_at(world, signal, step, *args):
    """Whether the command had that many steps."""
    argv = [sys.executable, CHECKOUT / "tests/rig/killed_at.py", signal, step, *args]
    ran = subprocess.run([*map(str, argv)], cwd=world.repo, env=world.env, capture_output=True, text=True)
    assert "Traceback" not in ran.stderr, ran.stderr
    return "signalled" in ran.stderr


def turns_with(world, text):
    return [
        request.prompts[-1].count(text) for request in world.model.requests if text in request.prompts[-1]
    ]


def assert_tidy(world):
    assert world.markers() == []
    until(lambda: not world.watchers())
    world.run("audit", "--verify")


def send_and_recover(world, signal, step, name, *args):
    was_killed = killed_at(world, signal, step, "send", *args)
    again = world.run("send", *args, code=None)
    if again.returncode:
        assert (again.returncode, name in again.stderr) == (1, True), again.stderr
        world.run("resubmit", name, "--when-ready", 20)
    assert world.json("wait", name)["state"] == "done"
    assert turns_with(world, f"Dispatch-Id: {name}\n") == [1], f"step {step}"
    world.run("close", name)
    return was_killed


def kill_send_at_each_step(world, pane, signal, stride=1):
    for step in itertools.count(1, stride):
        brief = world.brief(f"T-{step}", branch="t-1")
        if not send_and_recover(world, signal, step, f"builder-t-{step}", brief, "--pane", pane):
            break
    assert step > 10
    assert_tidy(world)


def kill_say_at_each_step(world, live, signal, stride=1):
    for turn, step in enumerate(itertools.count(1, stride), 2):
        say = ["say", live, f"follow-up <{step}>", "--turn", turn]
        was_killed = killed_at(world, signal, step, *say)
        assert world.json(*say, "--wait", "--when-ready", 20)["state"] == "done"
        assert turns_with(world, f"<{step}>") == [1], f"step {step}"
        if not was_killed:
            break
    assert step > 8
