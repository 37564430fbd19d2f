"""One brief into an idle Claude Code, timed at the stub model, which thinks for 1 to 1.5 s."""

import random
import time
from functools import partial

from rig.model import Hold
from rig.world import COMMAND, World

from benchmark import peer
from benchmark.timing import beats, finish, interleaved, start

SENT, NOTICED = "`send` invoked → the model has the brief", "model's reply → `wait` has returned"
# Its wait is not shortened likewise: with `--idle-time=0.5` it returned in the middle of a turn.
TUNED = "--delay-enter=0.1"


def one_turn(world, send, wait):
    world.model.script(hold := Hold())
    invoked = time.monotonic()
    finish(start(world, *send))
    assert hold.reached.wait(30), "the brief did not reach the model"
    request = world.model.requests[-1]
    assert "Commit each step that works" in request.text
    waiting = start(world, *wait)
    # Of a random length, so that the reply falls anywhere between two of a waiter's looks.
    time.sleep(random.uniform(1, 1.5))
    assert waiting.poll() is None, f"{wait} returned before the reply"
    hold.release()
    returned = finish(waiting)
    return {SENT: request.at - invoked, NOTICED: returned - request.answered_at}


def our_turn(world, brief, pane):
    took = one_turn(world, (COMMAND, "send", brief, "--pane", pane), (COMMAND, "wait", brief.stem))
    world.run("close", brief.stem)
    return took


def measure(options):
    with World() as world:
        by_hand, theirs, tuned = map(world.start_agent, ("t-1", "t-2", "t-3"))
        launched = world.json("send", world.ticket("T-4"), "--wait")
        world.run("close", launched["id"], "--keep")
        brief = world.brief()
        cases = {
            "started by hand": partial(our_turn, world, brief, by_hand),
            "launched": partial(
                our_turn, world, world.brief("T-4", worktree=launched["worktree"]), launched["pane"]
            ),
            "peer": partial(one_turn, world, peer.send(brief, theirs), peer.wait(theirs)),
            "tuned": partial(one_turn, world, peer.send(brief, tuned, TUNED), peer.wait(tuned)),
        }
        took = interleaved(options.samples, cases)
    for what, must, aim in ((SENT, 6, 10), (NOTICED, 12, 30)):
        for agent in ("started by hand", "launched"):
            yield beats(f"{what}, agent {agent}", took[agent, what], peer.NAME, took["peer", what], must, aim)
    hurried = f"{peer.NAME} `{TUNED}`"
    yield beats(f"{SENT}, agent started by hand", took["started by hand", SENT], hurried, took["tuned", SENT])
