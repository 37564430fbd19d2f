"""What depends on a real agent CLI. `world` has Claude Code, unless a test asks for another."""

import pytest
from rig.world import World


@pytest.fixture
def world():
    with World("claude") as world:
        yield world
