"""`land` against plain git under a check of 5 s, and what a check adds to `wait`. The agent is scripted."""

import contextlib
import itertools
import random
import sys
import time
from functools import partial
from pathlib import Path

from rig.agents import SCRIPTED
from rig.model import Hold, Shell
from rig.world import COMMAND, World

from benchmark.big_repo import fill
from benchmark.inputs import ID, fleet_file
from benchmark.timing import beats, costs, finish, interleaved, ms, ours, row, start, timed

TICKETS = 8
CHECK = "sleep 5"
# So that getting the tickets ready, which is not timed, does not wait for it.
AT_LANDING = {"tests": {"run": CHECK, "at": "land"}}
AGES = ("new", "reused")  # Of the landing worktree.
_NUMBERS = itertools.count(1)


@contextlib.contextmanager
def project(**config):
    with World(SCRIPTED) as world:
        world.role("builder", delivers="commits")
        world.config(**config)
        yield world


def commit(ticket):
    return Shell(f"echo work >> src/{ticket.lower()}.py && git add src && git commit -qm {ticket}")


def get_ready(world, count):
    """Return dispatches that are done, each with one commit. `main` has moved on since they began."""
    tickets = [f"T-{next(_NUMBERS)}" for _ in range(count)]
    for ticket in tickets:
        world.model.script(commit(ticket), when=f"Build {ticket}.")
    ready = world.json("fleet", fleet_file(world, tickets), "--wait")
    world.write(world.repo / "README.md", f"A colleague's, after {tickets[0]}.\n")
    world.git("commit", "-qm", "A colleague's", "README.md")
    return ready


def by_command(world):
    return ours(world, "land", "--all")


def by_api(world):
    return float(world.sh(sys.executable, "-P", Path(__file__).with_name("api_land.py")))


def land_twice(world, land, count):
    """Time a `land` that has to make its worktree, and then one that finds it there."""
    took = {}
    for age in AGES:
        ready = get_ready(world, count)
        took[age] = land(world)
        for dispatch in ready:
            assert (world.repo / f"src/{dispatch['branch']}.py").exists(), f"{dispatch['id']} has not landed"
    world.git("worktree", "remove", "--force", str(world.trees / "_land"))
    return took


def by_hand(world, count):
    """Time merging and checking each branch in turn, and that with the removal of its worktree."""
    merging = removing = 0
    for dispatch in get_ready(world, count):
        world.run("close", dispatch["id"], "--keep")
        world.tmux("kill-pane", "-t", dispatch["pane"])
        merging += timed(world, "git", "merge", "-q", "--no-edit", dispatch["branch"])
        merging += timed(world, "sh", "-c", CHECK)
        removing += timed(world, "git", "worktree", "remove", dispatch["worktree"])
    return {"merged": merging, "tidied": merging + removing}


def many_tickets(options):
    ways = {"`land --all`": by_command, "`dispatcher.land(all=True)`": by_api}
    with project(checks=AT_LANDING) as world:
        cases = {way: partial(land_twice, world, land, TICKETS) for way, land in ways.items()}
        took = interleaved(options.few, cases | {"git": partial(by_hand, world, TICKETS)}, warm_up=False)
    for way, age in itertools.product(ways, AGES):
        what = f"{way} of {TICKETS}, in a {age} worktree"
        yield beats(what, took[way, age], "`git merge` and the check, one by one", took["git", "merged"], 4)


def many_files(options):
    with project(checks=AT_LANDING) as world:
        fill(world, options.files)
        cases = {"land": partial(land_twice, world, by_command, 1), "git": partial(by_hand, world, 1)}
        took = interleaved(options.few, cases, warm_up=False)
    references = {"merged": "`git merge` and the check", "tidied": "those and `git worktree remove`"}
    for age, (reference, name) in itertools.product(AGES, references.items()):
        what = f"`land` of one in {options.files:,} files, in a {age} worktree"
        yield costs(what, took["land", age], name, took["git", reference])


def reply_to_wait(world):
    """Time a turn that commits, from the model's last reply until `wait` has returned."""
    world.model.script(commit("T-1"), hold := Hold())
    world.run("say", ID, "Go on.")
    assert hold.reached.wait(30), "the agent did not commit"
    request = world.model.requests[-1]
    waiting = start(world, COMMAND, "wait", ID)
    # Of a random length, so that the reply falls anywhere between two of a waiter's looks.
    time.sleep(random.uniform(1, 1.5))
    hold.release()
    return finish(waiting) - request.answered_at


def no_op_check(options):
    with project(checks={"tests": "true"}) as checked, project() as unchecked:
        for world in (checked, unchecked):
            world.model.script(commit("T-1"))
            world.run("send", world.ticket(), "--wait")
        cases = {"checked": partial(reply_to_wait, checked), "unchecked": partial(reply_to_wait, unchecked)}
        took = interleaved(options.samples, cases)
        assert checked.json("status", ID)["checks"], "the check did not run"
    what = "model's reply → `wait` has returned, with the check `true`"
    yield costs(what, took["checked"], "with none", took["unchecked"])
    yield row("what that check adds", ms(took["checked"] - took["unchecked"]))


def measure(options):
    yield from many_tickets(options)
    yield from many_files(options)
    yield from no_op_check(options)
