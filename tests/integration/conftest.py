"""The dispatcher's own behaviour, with real git and tmux and the scripted agent."""

import pytest
from rig.agents import SCRIPTED
from rig.world import World


@pytest.fixture
def world():
    with World(SCRIPTED) as world:
        yield world
