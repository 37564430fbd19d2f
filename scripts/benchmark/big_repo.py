"""A repository of many files against one of two. A launch ends when `send` has its receipt."""

from functools import partial

from rig.world import World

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


def checkout(world):
    folder = str(world.root / "checkout")
    took = timed(world, "git", "worktree", "add", "-q", "--detach", folder, "main")
    world.git("worktree", "remove", "--force", folder)
    return took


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
        took = interleaved(options.few, on_both(launch, checkout), warm_up=False)
    added, gits = (took[job, "big"] - took[job, "small"] for job in (launch, checkout))
    yield costs(f"launch, {files}", took[launch, "big"], "2 files", took[launch, "small"])
    yield costs("what the files add to a launch", added, "to `git worktree add`", gits, 1)
