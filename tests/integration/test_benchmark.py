"""The benchmark still runs. What it measures is not judged here."""

import os
import subprocess
import sys

import pytest
from rig.world import CHECKOUT

# The section `land`, as small as it can be.
SMALLEST_RUN = """
from types import SimpleNamespace
from benchmark import land

land.TICKETS = 2
land.CHECK = land.AT_LANDING["tests"]["run"] = "true"
for row in land.measure(SimpleNamespace(samples=1, few=1, files=1)):
    print(row["what"])
"""
# Two tickets in a chain, with agents of 0.1 s and a check of 0.2 s.
SMALLEST_BACKLOG = """
from types import SimpleNamespace
from benchmark import run

run.TICKETS, run.AGENT_S, run.CHECK_S, run.DRY_SIZES = 2, (0.1, 0.1), 0.2, (1, 2)
del run.DRY_SHAPES["with disjoint footprints"], run.DRY_SHAPES["all with the footprint `**`"]
for row in run.measure(SimpleNamespace(few=1)):
    print(row["what"], "against", row["against"])
"""


def printed_by(program):
    path = os.pathsep.join(str(CHECKOUT / folder) for folder in ("scripts", "tests"))
    argv = [sys.executable, "-P", "-c", program]
    done = subprocess.run(argv, env=os.environ | {"PYTHONPATH": path}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.slow
def test_the_land_section_gives_each_of_its_figures():
    printed = printed_by(SMALLEST_RUN)
    assert "`land --all` of 2, in a new worktree" in printed
    assert "`dispatcher.land(all=True)` of 2, in a reused worktree" in printed
    assert "`land` of one in 1 files, in a reused worktree" in printed
    assert "what that check adds" in printed


@pytest.mark.slow
def test_the_run_section_simulates_the_tips_check_each_agent_and_its_two_checks():
    printed = printed_by(SMALLEST_BACKLOG)
    assert "`run` of 2 tickets against the simulation: 1,200 ms" in printed
    assert "a dry `dispatcher.run()` of 2 tickets, in one chain" in printed
