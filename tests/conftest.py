"""Fixtures for all tiers. Each tier's own conftest.py says which agent its `world` has."""

import signal
import sys

import pytest

pytest.register_assert_rewrite("rig")

from rig.agents import SCRIPTED  # noqa: E402
from rig.world import CHECKOUT, World  # noqa: E402


def pytest_configure():
    # A background job starts with SIGINT ignored, and `nohup` with SIGHUP. The commands that tests
    # interrupt would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark the tests that need a real agent CLI, which `scripts/test --fast` leaves out."""
    for item in items:
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        if item.path.is_relative_to(CHECKOUT / "tests/agents") and parameters.get("world") != SCRIPTED:
            item.add_marker(pytest.mark.real_agent)


@pytest.fixture
def world():
    """A world with no agent, for tests/unit."""
    with World(runtime=None) as world:
        yield world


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
