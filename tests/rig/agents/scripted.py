"""The rig of the scripted agent, which is installed as `claude`: see rig/scripted."""

import os
import shlex
import sys
from pathlib import Path

from rig.agents.claude import Claude

PROGRAM = Path(__file__).parents[1] / "scripted"


class Scripted(Claude):
    def install(self, world):
        folder = world.root / "scripted"
        # An agent is known by the name of its process, so Python runs under that name.
        python = folder / "claude"
        command = shlex.join([str(python), "-ES", str(PROGRAM)])
        launcher = world.write(folder / "launcher", f'#!/bin/sh\nexec {command} "$@"\n')
        launcher.chmod(0o755)
        python.symlink_to(os.path.realpath(sys.executable))
        (world.bin / self.name).symlink_to(launcher)


AGENT = Scripted()
