"""A snapshot of a clean worktree with many files, and a turn beside an untracked file of 1 GB."""

import time
from pathlib import Path

from rig.world import World

from benchmark.big_repo import fill
from benchmark.inputs import ID
from benchmark.timing import costs, interleaved, ours, row, timed
from dispatcher.workspace import snapshots
from dispatcher.workspace.status import read_status


def snapshot(worktree):
    started = time.monotonic()
    snapshots.take(worktree, read_status(worktree))
    return time.monotonic() - started


def stored_kb(world):
    return int(world.sh("du", "-sk", ".git/objects").split()[0])


def measure(options):
    with World() as world:
        fill(world, options.files)
        cases = {"ours": lambda: snapshot(world.repo), "git": lambda: timed(world, "git", "status")}
        took = interleaved(options.samples, cases)
    yield costs(f"a snapshot of {options.files:,} clean files", took["ours"], "`git status`", took["git"], 2)

    with World() as world:
        worktree = Path(world.json("send", world.ticket(), "--wait")["worktree"])

        def turn():
            return ours(world, "say", ID, "go on", "--wait")

        without = interleaved(options.samples, {"turn": turn})["turn"]
        before = stored_kb(world)
        world.sh("sh", "-c", "head -c 1000000000 /dev/urandom > data.bin", cwd=worktree)
        beside = interleaved(options.samples, {"turn": turn})["turn"]
        yield costs("a turn beside an untracked file of 1 GB", beside, "without it", without)
        yield row("what those turns add to git's objects", f"{stored_kb(world) - before} KB")
