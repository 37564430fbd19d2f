import argparse
import random
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from rig.world import World

from soaking.faults import prepare
from soaking.story import Story
from soaking.user import Tally


def parse_options():
    parser = argparse.ArgumentParser("scripts/soak", description="Exits 1 if any dispatch broke a promise.")
    parser.add_argument("--count", type=int, default=1000, help="how many dispatches (1000)")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="chooses the faults")
    parser.add_argument("--first", type=int, default=1, help="the first one's number, to repeat one alone")
    parser.add_argument("--lanes", type=int, default=4, help="how many run at once (4)")
    options = parser.parse_args()
    if min(options.count, options.first, options.lanes) < 1:
        parser.error("--count, --first and --lanes take 1 or more")
    return options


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


def main():
    options, tally, started = parse_options(), Tally(), time.monotonic()
    # Started in the background, we would hand every command an ignored SIGINT. SIGTERM is to clean up too.
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, signal.default_int_handler)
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


sys.exit(main())
