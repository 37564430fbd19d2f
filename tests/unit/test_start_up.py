"""The command's first moments."""

import os
import subprocess

from rig.world import COMMAND


def test_ctrl_c_while_it_loads_gives_no_traceback(tmp_path):
    (tmp_path / "typer.py").write_text("raise KeyboardInterrupt\n")
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    ended = subprocess.run([COMMAND, "--help"], env=env, capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (130, "")
