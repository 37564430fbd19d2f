"""The first mode: single dispatches to real Claude Code, each from `send` to `close`."""

import time
from concurrent.futures import ThreadPoolExecutor

from rig.world import World

from soaking.faults import prepare
from soaking.story import Story
from soaking.user import Tally


def leftovers(world):
    found = {
        "claims": world.markers(),
        "watchers": world.watchers(),
        "panes": world.panes()[1:],
        "worktrees": world.git("worktree", "list").split("\n")[1:],
        "tmux buffers": world.tmux("list-buffers").splitlines(),
    }
    faults = [f"{what} left over: {left}" for what, left in found.items() if left]
    verified = world.run("audit", "--verify", code=None)
    print(f"audit --verify: {verified.stdout}{verified.stderr}", end="")
    return faults + ["the audit log does not verify"] * bool(verified.returncode)


def soak(options):
    """Return whether any promise was broken."""
    tally, started = Tally(), time.monotonic()
    print(f"{options.count} dispatches, seed {options.seed}", flush=True)
    with World() as world:
        prepare(world)
        numbers = range(options.first, options.first + options.count)
        pool, broken = ThreadPoolExecutor(options.lanes), 0
        try:
            stories = pool.map(lambda number: Story(world, tally, options.seed, number).play(), numbers)
            for done, (number, report) in enumerate(zip(numbers, stories, strict=True), 1):
                if report:
                    broken += 1
                    again = f"scripts/soak --seed {options.seed} --first {number} --count 1"
                    print(f"\nFAULT in dispatch {number} ({again})\n{report}\n", flush=True)
                if done % 25 == 0:
                    print(
                        f"{done} done, {broken} with faults, {time.monotonic() - started:.0f} s", flush=True
                    )
        finally:
            pool.shutdown(cancel_futures=True)
        faults = leftovers(world)
    print(tally, *faults, f"{broken} of {options.count} dispatches broke a promise", sep="\n")
    return bool(broken or faults)
