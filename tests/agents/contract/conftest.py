"""Every test here runs on each real agent CLI. Agents start slowly, so a test tells a whole story."""

import pytest
from rig.agents import AGENTS
from rig.world import World


@pytest.fixture(params=sorted(AGENTS))
def world(request):
    with World(request.param) as world:
        yield world
