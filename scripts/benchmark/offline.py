"""What needs no agent, with a small and a large brief."""

import json
import shutil
import sys
from functools import partial
from pathlib import Path

from rig.world import World

from benchmark.inputs import SPECS
from benchmark.timing import interleaved, ms, ours


def api_calls(world, *args):
    return json.loads(world.sh(sys.executable, "-P", Path(__file__).with_name("api_calls.py"), *args))


def by_size(job, rounds, warm_up=True, **columns):
    """Rows for a job that takes a spec and returns named times."""
    took = interleaved(rounds, {size: partial(job, spec) for size, spec in SPECS.items()}, warm_up)
    for what in dict.fromkeys(what for _, what in took):
        yield columns | {"what": what} | {size: ms(took[size, what]) for size in SPECS}


def with_brief(world, spec):
    ticket, text = world.ticket(spec=spec), world.brief(spec=spec)
    text.write_text(text.read_text().partition("[snippet: commit-cadence]")[0])
    return {
        "`new`": ours(world, "new", world.write(world.root / "T-1.md", spec)),
        "`render`": ours(world, "render", ticket),
        "`lint`": ours(world, "lint", ticket),
        "`lint --fix`": ours(world, "lint", "--fix", text),
        "`send --dry-run`": ours(world, "send", "--dry-run", ticket),
    } | api_calls(world, ticket)


def without_brief(world):
    shutil.rmtree(world.repo / ".dispatch")
    commands = ("init", "--version", "--help", "status", "audit", "audit --verify", "doctor", "demo")
    return {f"`{command}`": ours(world, *command.split()) for command in commands}


def measure(options):
    with World() as world:
        yield from by_size(partial(with_brief, world), options.samples)
        for (_, what), took in interleaved(options.few, {"all": partial(without_brief, world)}).items():
            yield {"what": what} | dict.fromkeys(SPECS, "") | {"small": ms(took)}
