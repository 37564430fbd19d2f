"""The hook of a launched agent, and an orchestrator's guard, run with a tool call on stdin."""

import json
import sys
from functools import partial

from rig.world import World

from benchmark.timing import costs, interleaved, timed
from dispatcher.hooks import entry, guard
from dispatcher.lifecycle.guard_config import write_guard_config
from dispatcher.runtimes import registry
from dispatcher.system.git import Repo


def measure(options):
    with World() as world:
        worktree = world.json("send", world.ticket(), "--wait")["worktree"]
        (folder,) = world.state.glob("panes/*")

        def hook(tool, code=0, **tool_input):
            call = json.dumps({"tool_name": tool, "tool_input": tool_input, "cwd": worktree})
            return partial(timed, world, *entry.command(str(folder)), stdin=call, code=code)

        write_guard_config(world.root, Repo.discover(world.repo), registry.named("claude"), ())

        def guarded(tool, **tool_input):
            call = json.dumps({"tool_name": tool, "tool_input": tool_input, "cwd": str(world.repo)})
            return partial(timed, world, *guard.command(str(world.root)), stdin=call)

        calls = {
            "a shell command": hook("Bash", command="ls"),
            "a commit in another checkout, denied": hook(
                "Bash", entry.DENY, command=f"cd {world.repo} && git commit"
            ),
            "an edit inside the footprint": hook("Write", file_path="src/t-1.py"),
            "an edit outside it, denied": hook("Write", entry.DENY, file_path="other.py"),
            "the guard: a shell command": guarded("Bash", command="git status && dispatch-ticket status"),
            "the guard: an edit": guarded("Write", file_path="README.md"),
        }
        floor = partial(timed, world, sys.executable, "-c", "pass")
        took = interleaved(options.plenty, calls | {"floor": floor})
    for what in calls:
        yield costs(what, took[what], "`python -c pass`", took["floor"], 3)
