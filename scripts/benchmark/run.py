"""`run` against a simulation of its own schedule, and how `--dry-run` grows. The agent is scripted."""

import random
import sys
from functools import partial
from pathlib import Path

from rig.backlogs import backlog, builds, subjects

from benchmark.land import project
from benchmark.simulation import Simulation
from benchmark.timing import costs, interleaved, ours
from dispatcher.backlog.schedule import Task

TICKETS = 24
SLOTS = 4
AGENT_S = (5, 15)
CHECK_S = 3
# The default follows the number of cores. This check only sleeps, so one figure serves every machine.
MAX_CHECKS = 4
CHAINS = ((0, 1, 2, 3), (4, 5, 6), (7, 8, 9), (10, 11))
SHARING_A_FILE = ((2, 12, 13), (5, 14, 15), (16, 17, 18), (11, 19))
DRY_SIZES = (100, 1000)
# For each shape of backlog, the keys of its ticket with this number.
DRY_SHAPES = {
    "with disjoint footprints": lambda number: {},
    "all with the footprint `**`": lambda number: {"footprint": ["**"]},
    "in one chain": lambda number: {"after": [f"T-{number - 1}"] if number else []},
}


def by_command(world, file, *flags):
    return ours(world, "run", file, "--max", SLOTS, *flags)


def by_api(world, file, *flags):
    return float(
        world.sh(sys.executable, "-P", Path(__file__).with_name("api_run.py"), file, str(SLOTS), *flags)
    )


WAYS = {"`run`": by_command, "`dispatcher.run()`": by_api}


def task(number):
    after = [f"T-{number - 1}" for chain in CHAINS if number in chain[1:]]
    shared = [f"src/shared-{group[0]}.py" for group in SHARING_A_FILE if number in group]
    files = frozenset([f"src/t-{number}.py", *shared])
    return Task(f"T-{number}", tuple(after), patterns=files, meets=files)


def run_backlog(way, tasks, agent_seconds):
    with project(checks={"tests": f"sleep {CHECK_S}"}, max_checks=MAX_CHECKS) as world:
        tickets = []
        for one in tasks:
            files = sorted(one.patterns)
            edit = f"echo {one.id} | tee -a {' '.join(files)}"
            builds(world, one.id, command=f"sleep {agent_seconds[one.id]} && {edit}")
            tickets.append({"ticket": one.id, "after": list(one.after), "footprint": files})
        took = way(world, backlog(world, *tickets))
        assert sorted(subjects(world)) == sorted(agent_seconds), "not every ticket has landed once"
    return took


def whole_backlog(options):
    tasks = [task(number) for number in range(TICKETS)]
    chance = random.Random(1)
    agent_seconds = {one.id: round(chance.uniform(*AGENT_S), 1) for one in tasks}
    simulated = Simulation(tasks, agent_seconds, CHECK_S, SLOTS, MAX_CHECKS).seconds()
    cases = {name: partial(run_backlog, way, tasks, agent_seconds) for name, way in WAYS.items()}
    for name, took in interleaved(options.few, cases, warm_up=False).items():
        yield costs(f"{name} of {TICKETS} tickets", took, "the simulation", simulated, 1.15)


def dry_runs(options):
    small, large = DRY_SIZES
    with project(checks={"tests": "true"}) as world:
        for shape, keys in DRY_SHAPES.items():
            files = {}
            for size in DRY_SIZES:
                tickets = [{"ticket": f"T-{number}", **keys(number)} for number in range(size)]
                files[size] = backlog(world, *tickets, file=f"backlog-{size}.yaml")
            for name, way in WAYS.items():
                cases = {size: partial(way, world, file, "--dry-run") for size, file in files.items()}
                took = interleaved(options.few, cases)
                what = f"a dry {name} of {large:,} tickets, {shape}"
                yield costs(what, took[large], f"of {small}", took[small], 15)


def measure(options):
    yield from dry_runs(options)
    yield from whole_backlog(options)
