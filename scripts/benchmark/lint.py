"""`lint`, from process start to exit."""

import json
import sys
from functools import partial

from rig.world import World

from benchmark.timing import costs, interleaved, ours, timed

IMPORTS = "import typer, yaml"
# For each shape of glob, the exit code of a fleet of them: 1 where they overlap.
GLOBS = {"**/*.ext{}": 0, "**/test_{}_*.py": 0, "src/**/mod{}/*.py": 0, "**/name-{}/**": 1}


def fleet(world, size, glob):
    defaults = {"role": "builder", "base": "main", "owner_intent": "uploads survive.", "spec": "Build it."}
    briefs = [
        {"ticket": f"T-{number}", "footprint": [glob.format(number * 5 + extra) for extra in range(5)]}
        for number in range(size)
    ]
    return world.write(
        world.root / f"fleet-{size}.json", json.dumps({"defaults": defaults, "briefs": briefs})
    )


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
        for glob, code in GLOBS.items():
            cases = {
                size: partial(ours, world, "lint", fleet(world, size, glob), code=code) for size in (50, 200)
            }
            took = interleaved(options.few, cases)
            yield costs(
                f"a fleet of 200, each with five `{glob.format('N')}`", took[200], "of 50", took[50], 6
            )
