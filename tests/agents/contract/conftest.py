"""Every test here runs on each real agent CLI, and on the scripted agent, which keeps that one honest.

Agents start slowly, so a test tells a whole story.
"""

import pytest
from rig.agents import RIGS
from rig.world import World


@pytest.fixture(params=sorted(RIGS))
def world(request):
    with World(request.param) as world:
        yield world
