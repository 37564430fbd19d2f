"""`fleet` until it returns with 8 receipts, against 8 agents started by tmux in worktrees made beforehand."""

import time
from functools import partial

from rig.world import World, until

from benchmark.inputs import fleet_file
from benchmark.timing import costs, interleaved, ours

SIZE = 8


def fleet(world, file):
    took = ours(world, "fleet", file)
    world.run("fleet", file, "--wait", "--close")
    return took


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
        cases = {
            "fleet": partial(fleet, world, fleet_file(world, [f"T-{number}" for number in range(SIZE)])),
            "until each shows its composer": partial(bare, world, folders),
            "until the model has each one's prompt": partial(bare, world, folders, "/flow:implement T-1"),
        }
        took = interleaved(options.few, cases)
    for end in [*cases][1:]:
        yield costs(f"a fleet of {SIZE}", took["fleet"], f"bare agents, {end}", took[end], 1.5)
