"""The dispatcher's own behaviour, with real git and tmux and the scripted agent."""

import shlex

import pytest
from rig.agents import SCRIPTED
from rig.world import World


@pytest.fixture
def world():
    with World(SCRIPTED) as world:
        yield world


@pytest.fixture
def terminal(world):
    """Give a function that runs a command in a terminal, and returns a function that reads its screen."""

    def tmux(*args):
        return world.tmux("-S", str(world.root / "outer"), *args)

    def run(*argv, columns=120):
        command = f'{shlex.join(argv)}; echo "exit $?"; exec cat'
        pane = tmux("new-session", "-d", "-x", str(columns), "-y", "40", "-P", "-F", "#{pane_id}", command)
        return lambda: tmux("capture-pane", "-p", "-t", pane)

    return run
