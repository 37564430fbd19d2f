"""Many Claude Code agents, each in a turn. Then all reply at once, and only the watchers are looking."""

import json
import shlex
from functools import partial

from rig.model import Hold
from rig.world import World, until

from benchmark.inputs import fleet_file
from benchmark.timing import costs, interleaved, ours, row
from dispatcher.system.polling import poll

STATES = ("working", "done")


def start_turns(world, count):
    world.model.script(*(holds := [Hold() for _ in range(count)]))
    # By eights, so that agents which are starting do not starve on a small machine.
    for first in range(0, count, 8):
        ours(world, "fleet", fleet_file(world, [f"T-{number}" for number in range(count)[first : first + 8]]))
    until(lambda: all(hold.reached.is_set() for hold in holds))
    return holds


def measure(options):
    with World() as one, World() as many:
        log = many.write(many.root / "events.jsonl", "")
        many.config(notify=f"cat >> {shlex.quote(str(log))}")
        start_turns(one, 1)
        holds = start_turns(many, options.live)
        cases = {"one": partial(ours, one, "status"), "many": partial(ours, many, "status")}
        took = interleaved(options.samples, cases)
        yield costs(f"`status` of {options.live}", took["many"], "of one", took["one"], 3)
        for hold in holds:
            hold.release()
        wanted = {(name, state) for name in many.markers() for state in STATES}

        def heard():
            events = map(json.loads, log.read_text().split("\n")[:-1])
            return wanted & {(event["id"], event["state"]) for event in events}

        verdict = "met" if poll(lambda: heard() == wanted, 60) else "MISSED"
        yield row("changes given to `notify`", f"{len(heard())} of {len(wanted)}", "", "", "all", verdict)
