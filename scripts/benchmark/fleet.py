"""A fleet of 8, gate and worktrees included, against 8 agents that tmux starts in ready worktrees."""

import time
from functools import partial

from rig.world import World, until

from benchmark.inputs import fleet_file
from benchmark.timing import costs, interleaved, ours

SIZE = 8
ASKED, RECEIVED = "until the model has each prompt", "until it returns with 8 receipts"


def fleet(world, file):
    asked, started = len(world.model.requests), time.monotonic()
    took = ours(world, "fleet", file)
    world.run("fleet", file, "--wait", "--close")
    return {ASKED: world.model.requests[asked + SIZE - 1].at - started, RECEIVED: took}


def bare(world, folders, *prompt):
    argv, asked = [*world.agent.by_hand(world), "--", *prompt], len(world.model.requests)
    window = ("new-window", "-d", "-t", "hand:", "-P", "-F", "#{pane_id}", "-c")
    started = time.monotonic()
    panes = world.tmux(*(word for folder in folders for word in (*window, folder, *argv, ";"))).split()
    if prompt:
        until(lambda: len(world.model.requests) == asked + SIZE)
    else:
        for pane in panes:
            world.await_agent(pane)
    took = time.monotonic() - started
    for pane in panes:
        world.tmux("kill-pane", "-t", pane)
    until(lambda: len(world.processes()) <= 2, explain=world.processes)  # The server, and its `cat`.
    return took


def measure(options):
    with World() as world:
        world.window(["cat"], world.repo)
        folders = [str(world.worktree(f"bare-{number}")) for number in range(SIZE)]
        file = fleet_file(world, [f"T-{number}" for number in range(SIZE)])
        cases = {
            "fleet": partial(fleet, world, file),
            "composer": partial(bare, world, folders),
            "model": partial(bare, world, folders, "/flow:implement T-1"),
        }
        took = interleaved(2 * options.samples, cases)
    for end in (ASKED, RECEIVED):
        yield costs(f"`fleet`, {end}", took["fleet", end], f"bare agents, {ASKED}", took["model"])
    # An agent that merely shows its composer has not yet done the work of taking a prompt.
    for what, case in ((f"`fleet`, {RECEIVED}", ("fleet", RECEIVED)), (f"bare agents, {ASKED}", "model")):
        yield costs(what, took[case], "bare agents, to their composers", took["composer"])
