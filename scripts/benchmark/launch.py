"""A launch, a follow-up and a turn's end on Claude Code, timed at the stub model, each beside its rival."""

import itertools
import os
import random
import subprocess
import time
from functools import partial

from rig.model import Hold, Shell
from rig.world import COMMAND, World, until

from benchmark import peer
from benchmark.timing import beats, costs, finish, interleaved, start

VENDOR = "`claude --worktree --tmux`"
WORDS = "Now retry the download too."
COMMIT = "echo more >> src/t-1.py && git add src && git commit -qm More"


def time_to_model(world, begin):
    """Seconds from calling `begin` until the model has a request, and what `begin` returned."""
    world.model.script(hold := Hold())
    invoked = time.monotonic()
    begun = begin()
    assert hold.reached.wait(60), "nothing reached the model"
    hold.release()
    return world.model.requests[-1].at - invoked, begun


def our_launch(world, numbers):
    ticket = f"T-{next(numbers)}"
    name, brief = f"builder-{ticket.lower()}", world.ticket(ticket)
    took, sending = time_to_model(world, partial(start, world, COMMAND, "send", brief))
    finish(sending)
    world.run("wait", name)
    world.run("close", name)
    return took


def vendors_launch(world, numbers, text):
    name, before = f"theirs-{next(numbers)}", set(world.processes())
    argv = ["claude", *world.agent.role_args, "--worktree", name, "--tmux", text]
    # It attaches to the session that it makes, so it needs a terminal.
    ours, theirs = os.openpty()
    terminal = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    launch = partial(subprocess.Popen, argv, cwd=world.repo, env=world.env, **terminal)
    took, launcher = time_to_model(world, launch)
    sessions = world.tmux("list-sessions", "-F", "#{session_name}").split()
    (session,) = [session for session in sessions if session.endswith(name)]
    world.tmux("kill-session", "-t", f"={session}")
    os.close(ours)
    os.close(theirs)
    launcher.wait(30)
    until(lambda: set(world.processes()) <= before)
    return took


def launches(options):
    with World() as world:
        world.window(["cat"], world.repo)  # So that neither has to start the tmux server.
        numbers = itertools.count(1)
        text = world.run("render", world.ticket()).stdout.partition("\n")[2]
        cases = {
            "ours": partial(our_launch, world, numbers),
            "vendor": partial(vendors_launch, world, numbers, text),
        }
        took = interleaved(options.samples, cases)
    what = "`send` invoked → the model has the brief, with worktree and launch"
    yield costs(what, took["ours"], VENDOR, took["vendor"], 1.3, 1.0)


def our_say(world, name):
    took, saying = time_to_model(world, partial(start, world, COMMAND, "say", name, WORDS))
    finish(saying)
    world.run("wait", name)
    return took


def bare_paste(world, pane):
    def paste_and_enter():
        world.tmux("set-buffer", WORDS, ";", "paste-buffer", "-d", "-p", "-t", pane)
        world.press(pane, "Enter")

    took, _ = time_to_model(world, paste_and_enter)
    return took


def after_a_pause(case):
    """So that no sample meets the end of the last one's turn."""
    time.sleep(0.3)
    return case()


def follow_ups(options):
    with World() as world:
        by_hand = world.start_agent("t-2")
        name = world.json("send", world.ticket(), "--wait")["id"]
        cases = {
            "ours": partial(after_a_pause, partial(our_say, world, name)),
            "bare": partial(after_a_pause, partial(bare_paste, world, by_hand)),
        }
        took = interleaved(options.samples, cases)
    yield costs(
        "`say` invoked → the model has it", took["ours"], "a tmux paste and Enter", took["bare"], 5, 3
    )


def turn_with_a_commit(world, send, wait):
    world.model.script(Shell(COMMIT), hold := Hold())
    finish(start(world, *send))
    assert hold.reached.wait(60), "the agent did not commit"
    request = world.model.requests[-1]
    waiting = start(world, *wait)
    # Of a random length, so that the reply falls anywhere between two of a waiter's looks.
    time.sleep(random.uniform(1, 1.5))
    assert waiting.poll() is None, f"{wait} returned before the reply"
    hold.release()
    return finish(waiting) - request.answered_at


def turn_ends(options):
    with World() as world:
        world.role("builder", delivers="commits")
        world.model.script(Shell(COMMIT))
        theirs = world.start_agent("t-2")
        name = world.json("send", world.ticket(), "--wait")["id"]
        words = world.write(world.root / "words.md", WORDS)
        our_turn = partial(turn_with_a_commit, world, (COMMAND, "say", name, WORDS))
        cases = {
            "`wait`": partial(our_turn, (COMMAND, "wait", name)),
            "`wait --json`": partial(our_turn, (COMMAND, "wait", name, "--json")),
            "peer": partial(
                turn_with_a_commit, world, peer.send(words, theirs, "--delay-enter=0.1"), peer.wait(theirs)
            ),
        }
        took = interleaved(options.samples, cases, warm_up=False)
    for wait in ("`wait`", "`wait --json`"):
        what = f"model's reply → {wait} has returned, a launched builder with one commit"
        yield beats(what, took[wait], peer.NAME, took["peer"], 30, 60)


def measure(options):
    yield from launches(options)
    yield from follow_ups(options)
    yield from turn_ends(options)
