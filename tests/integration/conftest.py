"""The dispatcher's own behaviour, on real Claude Code. What all agents share is in tests/contract."""

import sys

import pytest
from rig.world import CHECKOUT


@pytest.fixture
def pane(world):
    return world.start_agent()


@pytest.fixture
def live(world, pane):
    """The id of a dispatch whose first turn is done."""
    return world.json("send", world.brief(), "--pane", pane, "--wait")["id"]


@pytest.fixture
def relayed(world):
    """A pane whose input the test can hold back or lose: see `rig/relay.py`."""
    return world.start_agent(wrapper=[sys.executable, str(CHECKOUT / "tests/rig/relay.py"), str(world.root)])
