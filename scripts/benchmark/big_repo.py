"""A repository of many files against one of two. A launch ends when `send` has its receipt."""

import time
from functools import partial

from rig.world import World, until

from benchmark.inputs import ID
from benchmark.timing import costs, interleaved, ours, timed


def fill(world, files):
    for number in range(files):
        world.write(world.repo / f"lib/{number // 100}/{number}.py", f"NUMBER = {number}\n")
    world.git("add", ".")
    world.git("-c", "gc.auto=0", "commit", "-qm", "Grow")
    world.git("repack", "-adq")


def launch(world):
    took = ours(world, "send", world.ticket())
    world.run("wait", ID)
    world.run("close", ID)
    return took


def by_hand(world):
    """`git worktree add`, and then that with a bare agent started there, until the model has its prompt."""
    folder, asked = world.root / "checkout", len(world.model.requests)
    checkout = timed(world, "git", "worktree", "add", "-q", "--detach", str(folder), "main")
    started = time.monotonic()
    pane = world.window([*world.agent.by_hand(world), "--", "/flow:implement T-1"], folder)
    until(lambda: len(world.model.requests) > asked)
    world.tmux("kill-pane", "-t", pane)
    until(lambda: not world.processes())
    world.git("worktree", "remove", "--force", str(folder))
    return checkout, checkout + world.model.requests[asked].at - started


def checkout(world):
    return by_hand(world)[0]


def checkout_and_agent(world):
    return by_hand(world)[1]


def lint(world):
    return ours(world, "lint", world.ticket(genre="bugfix", cites=["src/app.py:1"]))


def measure(options):
    with World() as small, World() as big:
        fill(big, options.files)

        def on_both(*jobs):
            sizes = {"small": small, "big": big}
            return {(job, size): partial(job, world) for job in jobs for size, world in sizes.items()}

        files = f"{options.files:,} files"
        took = interleaved(options.plenty, on_both(lint))
        yield costs(f"`lint`, {files}", took[lint, "big"], "2 files", took[lint, "small"], 1.5)
        launch(small)
        took = interleaved(options.few, on_both(launch, checkout, checkout_and_agent), warm_up=False)
    added = {job: took[job, "big"] - took[job, "small"] for job in (launch, checkout, checkout_and_agent)}
    yield costs(f"launch, {files}", took[launch, "big"], "2 files", took[launch, "small"])
    for job, name in (
        (checkout, "`git worktree add`"),
        (checkout_and_agent, "that and a bare agent's start"),
    ):
        yield costs("what the files add to a launch", added[launch], f"to {name}", added[job], 1)
