"""Whenever a command is killed, its text reaches Claude Code exactly once."""

import pytest
from rig.kills import kill_say_at_each_step, kill_send_at_each_step

pytestmark = pytest.mark.timeout(600)
STRIDE = 2  # tests/integration/test_kills.py takes every step, with the scripted agent.


def test_send_to_a_pane(world, pane):
    kill_send_at_each_step(world, pane, "SIGKILL", STRIDE)


def test_say(world, live):
    kill_say_at_each_step(world, live, "SIGKILL", STRIDE)
