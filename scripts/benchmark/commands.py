"""Commands on each agent, from process start to exit. The model answers at once; `wait` finds it done."""

import itertools
import traceback
from functools import partial

from rig.agents import AGENTS
from rig.model import Hold, Shell, Tool
from rig.world import World

from benchmark.offline import api_calls, by_size
from benchmark.timing import ours

_CHOICES = [{"label": label, "description": label} for label in ("Three", "Five")]
_QUESTION = {"question": "How many retries?", "header": "Retries", "options": _CHOICES}
QUESTIONS = {"claude": Tool("AskUserQuestion", {"questions": [_QUESTION | {"multiSelect": False}]})}


def whole_life(world, numbers, spec):
    ticket = f"T-{next(numbers)}"
    name, brief = f"builder-{ticket.lower()}", world.ticket(ticket, spec=spec)
    words, took = world.write(world.root / "words.md", spec), {}

    def turn(what, *args):
        took[what] = ours(world, *args)
        world.run("wait", name)

    def clear():
        """So that no conversation grows with the samples."""
        world.run("say", name, "/clear", "--wait")

    turn("`send`, with launch", "send", brief)
    for verb in ("wait", "status", "peek"):
        took[f"`{verb}`"] = ours(world, verb, name)
    world.tmux("kill-pane", "-t", world.json("status", name)["pane"])
    world.await_state(name, "gone")
    took["`resume`"] = ours(world, "resume", name)
    clear()
    turn("`say`", "say", name, "--file", words)
    clear()
    world.run("say", name, "--file", words, "--no-submit", code=4)
    turn("`resubmit`", "resubmit", name)
    if question := QUESTIONS.get(world.agent.name):
        world.model.script(question)
        world.run("say", name, "Ask me.", "--wait", code=6)
        turn("`answer`", "answer", name, "1")
    world.model.script(Shell("true"), hold := Hold())
    world.run("say", name, "A long job.")
    assert hold.reached.wait(60)
    took["`interrupt`"] = ours(world, "interrupt", name)
    hold.release()
    clear()
    pane = world.json("status", name)["pane"]
    took["`close --keep`"] = ours(world, "close", name, "--keep")
    turn("`send --pane`", "send", brief, "--pane", pane)
    clear()
    took["`close`"] = ours(world, "close", name)
    took |= api_calls(world, brief, pane)
    world.tmux("kill-pane", "-t", pane)
    world.model.requests.clear()
    return took


def measure(options):
    failures = []
    for runtime in options.runtime or sorted(AGENTS):
        try:
            with World(runtime) as world:
                world.window(["cat"], world.repo)
                # An agent's very first start does work that no later one does.
                world.tmux("kill-pane", "-t", world.start_agent("first"))
                life = partial(whole_life, world, itertools.count(1))
                yield from by_size(life, options.few, warm_up=False, runtime=runtime)
        except AssertionError:
            traceback.print_exc()
            failures.append(runtime)
    assert not failures, f"could not be measured on {', '.join(failures)}"
