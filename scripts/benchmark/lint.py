"""`lint`, from process start to exit."""

import sys
from functools import partial

from rig.world import World

from benchmark.timing import costs, interleaved, ours, timed

IMPORTS = "import typer, yaml"


def measure(options):
    with World() as world:
        for kind, write in {"text": world.brief, "typed": world.ticket}.items():
            briefs = [write(f"T-{number}") for number in range(1000)]
            one = partial(ours, world, "lint", briefs[0])
            cases = {"one": one, "floor": partial(timed, world, sys.executable, "-c", IMPORTS)}
            took = interleaved(options.plenty, cases)
            yield costs(f"one {kind} brief", took["one"], f'`python -c "{IMPORTS}"`', took["floor"], 1.5, 1.1)
            took = interleaved(options.few, {"one": one, "all": partial(ours, world, "lint", *briefs)})
            yield costs(f"1,000 {kind} briefs in one call", took["all"], "one", took["one"], 30)
