"""A state folder that cannot be written: a clear error, nothing typed, and all well afterwards."""

import os
import resource
import subprocess
import sys

import pytest
from rig.world import COMMAND

# Root may write anywhere, so it gives that right up.
AS_A_USER = (
    ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 and sys.platform == "linux" else []
)


def run_limited(world, *args, file_size=resource.RLIM_INFINITY):
    ran = subprocess.run(
        [*AS_A_USER, COMMAND, *map(str, args)],
        cwd=world.repo,
        env=world.env,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (file_size, file_size)),
    )
    assert "Traceback" not in ran.stderr, ran.stderr
    return ran


@pytest.mark.parametrize("room", [0, 700, 1200, 5000, 40_000])
def test_a_disk_that_fills_during_a_send(world, pane, room):
    send = ["send", world.brief(spec="\n".join(["a long ticket"] * 5000)), "--pane", pane]
    full = run_limited(world, *send, file_size=room)
    assert (full.returncode, full.stderr.count("\n")) == (2, 1)
    assert (world.markers(), world.model.requests) == ([], [])
    assert world.json(*send, "--wait")["state"] == "done"
    world.run("audit", "--verify")


def test_a_read_only_state_folder(world, live):
    world.sh("chmod", "-R", "a-w", str(world.state))
    for args in (["say", live, "more"], ["send", world.ticket("T-2")], ["close", live], ["status"]):
        refused = run_limited(world, *args)
        assert (refused.returncode, str(world.state) in refused.stderr) == (2, True), refused.stderr
    world.sh("chmod", "-R", "u+w", str(world.state))
    assert (world.markers(), len(world.model.requests)) == ([live], 1)
    world.run("say", live, "more", "--wait")
