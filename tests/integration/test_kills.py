"""Each command is killed at each of its steps, and then recovered as a user would."""

import itertools
import os
import shutil
import sys
from pathlib import Path
from signal import SIGKILL, Signals

import pytest
from rig.kills import (
    assert_tidy,
    kill_say_at_each_step,
    kill_send_at_each_step,
    killed_at,
    send_and_recover,
    turns_with,
)
from rig.model import Shell
from rig.world import until

SIGNALS = pytest.mark.parametrize("signal", ["SIGKILL", "SIGINT"])
pytestmark = pytest.mark.timeout(600)


@SIGNALS
@pytest.mark.slow
def test_send_to_a_pane(world, pane, signal):
    kill_send_at_each_step(world, pane, signal)


@pytest.mark.slow
def test_send_that_launches(world):
    world.window(["cat"], world.repo)
    # Every other step: those after the launch are covered above, and each costs an agent's start.
    for step in itertools.count(1, 2):
        if not send_and_recover(world, "SIGKILL", step, f"builder-t-{step}", world.ticket(f"T-{step}")):
            break
    assert step > 20
    assert_tidy(world)
    assert (len(world.panes()), world.git("branch"), world.git("worktree", "list").count("\n")) == (
        1,
        "* main",
        0,
    )


@SIGNALS
@pytest.mark.slow
def test_say(world, live, signal):
    kill_say_at_each_step(world, live, signal)


@pytest.mark.slow
def test_resubmit(world, live):
    for step in itertools.count(1):
        world.run("say", live, f"follow-up <{step}>", "--no-submit", code=4)
        was_killed = killed_at(world, "SIGKILL", step, "resubmit", live)
        assert world.json("resubmit", live, "--wait", "--when-ready", 20)["state"] == "done"
        assert turns_with(world, f"<{step}>") == [1], f"step {step}"
        if not was_killed:
            break
    assert step > 5


@pytest.mark.slow
def test_close_loses_no_work(world):
    for step in itertools.count(1, 2):
        sent = world.json("send", world.ticket(), "--wait")
        world.write(world.repo / sent["worktree"] / "work.txt", f"work {step}")
        was_killed = killed_at(world, "SIGKILL", step, "close", sent["id"], "--force")
        if world.markers():
            world.run("close", sent["id"], "--force")
        refs = world.git("for-each-ref", "--format=%(refname)", "refs/dispatch-ticket/saved").split()
        assert f"work {step}" in [world.git("show", f"{ref}:work.txt") for ref in refs]
        assert (world.panes(), world.git("branch")) == ([], "* main")
        assert_tidy(world)
        if not was_killed:
            break
    assert step > 10


@pytest.mark.slow
def test_resubmit_undoes_a_claim_that_has_no_intent(world, pane):
    send = ["send", world.brief(), "--pane", pane]
    next(step for step in itertools.count(1) if killed_at(world, "SIGKILL", step, *send) and world.markers())
    assert "send" in world.json("wait", "builder-t-1", code=4)["detail"]
    assert "run it again" in world.run("resubmit", "builder-t-1", code=2).stderr
    assert world.markers() == []


def test_a_send_killed_with_its_group_while_git_adds_the_worktree(world):
    hook = f"#!/bin/sh\ntouch {world.root}/adding; until [ -e {world.root}/go ]; do sleep 0.05; done\n"
    world.write(world.repo / ".git/hooks/reference-transaction", hook).chmod(0o755)
    sender = world.spawn("send", world.ticket())
    until((world.root / "adding").exists)
    os.killpg(sender.pid, SIGKILL)
    sender.wait()
    (world.root / "go").touch()
    assert world.json("send", world.ticket(), "--wait")["state"] == "done"
    assert world.git("for-each-ref", "refs/dispatch-ticket/saved") == ""


@pytest.mark.parametrize(
    "way_out", [["send", "{ticket}", "--wait"], ["close", "builder-t-1"]], ids=lambda args: args[0]
)
def test_a_worktree_that_a_power_cut_left_half_made(world, way_out):
    world.config(setup="kill -9 $PPID")
    world.run("send", world.ticket(), code=-SIGKILL)
    world.config()
    admin = world.repo / ".git/worktrees/builder-t-1"
    world.write(admin / "HEAD", "0" * 40 + "\n")
    world.write(admin / "locked", "initializing")
    (admin / "index").unlink()
    world.run(*(arg.format(ticket=world.ticket()) for arg in way_out))
    assert "locked" not in world.git("worktree", "list")


@SIGNALS
def test_a_setup_that_outlives_its_send_is_ended_but_not_its_daemon(world, signal):
    daemon = f"{sys.executable} -c 'import os, signal; os.setsid(); signal.pause()' own-session &"
    writer = 'sh -c "while :; do mkdir -p $PWD/deps/\\$((n += 1)); done"; true'
    world.config(setup=f"{daemon} {writer}")
    sender = world.spawn("send", world.ticket())
    until((world.trees / "builder-t-1/deps/200").exists)
    sender.send_signal(Signals[signal])
    sender.wait()
    world.config()
    assert world.json("send", world.ticket(), "--wait")["state"] == "done"
    commands = [" ".join(process.cmdline()) for process in world.processes()]
    assert [sum(word in command for command in commands) for word in ("deps", "own-session")] == [0, 1]


def test_a_resume_that_is_killed_during_setup_runs_it_again(world):
    world.model.script(Shell("git commit --allow-empty -qm Work"))
    worktree = Path(world.json("send", world.ticket(), "--wait")["worktree"])
    world.reboot()
    shutil.rmtree(worktree)
    world.config(setup="kill -9 $PPID")
    world.run("resume", "builder-t-1", code=-SIGKILL)
    world.config(setup="touch prepared")
    world.run("resume", "builder-t-1")
    assert ((worktree / "prepared").exists(), world.json("status", "builder-t-1")["commits"]) == (True, 1)
