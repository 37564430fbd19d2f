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


@pytest.mark.slow
def test_the_land_section_gives_each_of_its_figures():
    path = os.pathsep.join(str(CHECKOUT / folder) for folder in ("scripts", "tests"))
    argv = [sys.executable, "-P", "-c", SMALLEST_RUN]
    done = subprocess.run(argv, env=os.environ | {"PYTHONPATH": path}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "`land --all` of 2, in a new worktree" in done.stdout
    assert "`dispatcher.land(all=True)` of 2, in a reused worktree" in done.stdout
    assert "`land` of one in 1 files, in a reused worktree" in done.stdout
    assert "what that check adds" in done.stdout
