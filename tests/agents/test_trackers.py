"""The examples of docs/tickets.md, with Backlog.md's real CLI and the scripted agent."""

import itertools
import json
import shutil

import pytest
import yaml
from rig.agents import SCRIPTED
from rig.agents.base import AGENT_BIN
from rig.kills import killed_at
from rig.model import Hold, Shell, Write
from rig.pages import blocks, page
from rig.world import World, until

PAGE = page("docs/tickets.md")
FOR_GH, FOR_BACKLOG = (yaml.safe_load(block)["notify"] for block in blocks(PAGE, "yaml"))
STRIDE = 6
CHECKS = {"tests": {"run": "true", "at": "land"}}


@pytest.fixture
def world():
    with World(SCRIPTED) as world:
        world.role("builder", delivers="commits")
        for program in ("jq", "node"):
            assert shutil.which(program), f"{program} is not installed"
            (world.bin / program).symlink_to(shutil.which(program))
        yield world


def keep_tasks(world, *titles):
    """Commit these tasks to a new Backlog.md project."""
    assert (AGENT_BIN / "backlog").exists(), "backlog is not installed; scripts/test installs it"
    (world.bin / "backlog").symlink_to(AGENT_BIN / "backlog")
    world.sh("backlog", "init", "shop", "--defaults", "--integration-mode", "none")
    for title in titles:
        world.sh("backlog", "task", "create", title, "--ac", "It works.")
    world.git("add", "backlog")
    world.git("commit", "-qm", "Add tasks")
    world.config(checks=CHECKS, notify=FOR_BACKLOG)


def task_file(world, number):
    (path,) = (world.repo / "backlog/tasks").glob(f"task-{number} *")
    return path


def is_done(world, number):
    return "status: Done" in task_file(world, number).read_text()


def commit(name):
    return Shell(f"echo 1 > {name} && git add -A && git commit -qm Build")


def send_task(world, number, *last_steps):
    file = f"src/{number}.py"
    brief = world.root / f"{number}.yaml"
    world.model.script(commit(file), *last_steps, when=f"Ticket: TASK-{number}\n")
    world.run("new", task_file(world, number), "--intent", "Sell.", "--footprint", file, "-o", brief)
    return world.json("send", brief)["id"]


def test_a_landing_marks_its_task_done_and_that_edit_stops_nobody(world):
    keep_tasks(world, "Cart", "Pay")
    hold = Hold()
    first = send_task(world, 1)
    second = send_task(world, 2, hold)
    world.run("wait", first)
    until(hold.reached.is_set)
    assert not is_done(world, 1)
    world.run("land", first)
    until(lambda: is_done(world, 1))
    hold.release()
    assert world.json("wait", second)["state"] == "done"
    world.run("land", second)
    until(lambda: is_done(world, 2))
    assert is_done(world, 1)
    assert "no ticket to build" in world.run("new", "backlog/tasks", code=2).stderr


@pytest.mark.slow
def test_a_land_that_is_killed_and_repeated_still_marks_the_task(world):
    keep_tasks(world, "Cart")
    template = task_file(world, 1).read_text()
    numbers = itertools.count(2)

    def kill_and_repeat(step):
        """Return whether the killed `land` had moved the target, and whether it had logged that."""
        number = next(numbers)
        key = f"TASK-{number}"
        world.write(world.repo / f"backlog/tasks/task-{number} - Cart.md", template.replace("TASK-1", key))
        file = f"src/{key.lower()}.py"
        world.model.script(commit(file), when=f"Build {key}.")
        dispatch_id = world.json("send", world.ticket(key), "--wait")["id"]
        killed_at(world, "SIGKILL", step, "land", dispatch_id)
        had_moved = (world.repo / file).exists()
        last_entry = json.loads((world.state / "audit.jsonl").read_text().splitlines()[-1])
        world.run("land", dispatch_id)
        until(lambda: is_done(world, number), explain=lambda: f"killed at step {step}")
        return had_moved, last_entry["event"] == "land"

    # Until the target moves, a repeat simply starts again. From there, every step is tried, up to
    # those just after the audit log's entry, which store the notice and start the notifier.
    moved_by = next(step for step in itertools.count(STRIDE, STRIDE) if kill_and_repeat(step)[0])
    logged_by = next(step for step in itertools.count(moved_by - STRIDE + 1) if kill_and_repeat(step)[1])
    for step in range(logged_by + 1, logged_by + STRIDE):
        kill_and_repeat(step)


def test_a_github_issue_may_change_every_file_and_is_closed_when_it_lands(world):
    issues = json.dumps([{"number": 12, "title": "Count", "body": "Count the items."}])
    calls = world.write(world.root / "calls", "")
    gh = f"#!/bin/sh\necho \"$*\" >> {calls}\necho '{issues}'\n"
    world.write(world.bin / "gh", gh).chmod(0o755)
    world.config(checks=CHECKS, notify=FOR_GH)
    world.model.script(Write(world.trees / "builder-12/.ci/deep/new.txt"), commit("README.md"))
    world.sh("sh", "-ec", *blocks(PAGE, "sh"))
    world.run("fleet", "backlog.yaml")
    world.run("wait", "builder-12")
    world.run("land", "builder-12")
    assert (world.repo / ".ci/deep/new.txt").exists()
    assert "Closes #12" in world.git("log", "-1", "--format=%B")
    until(lambda: calls.read_text().splitlines()[1:] == ["issue close -- 12"])
