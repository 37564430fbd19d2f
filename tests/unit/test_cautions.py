"""What `send` says about a sandbox, before any agent is started."""

import pytest


@pytest.mark.parametrize("in_main_checkout", [True, False])
def test_allow_commits_draws_a_warning_only_in_the_main_checkout(world, in_main_checkout):
    world.write(world.bin / "codex", "#!/bin/sh\n").chmod(0o755)
    isolation = "none" if in_main_checkout else "worktree"
    world.role("solo", runtime="codex", args=[], allow_commits=True, isolation=isolation)
    said = world.run("send", world.ticket(role="solo"), "--dry-run").stderr
    assert ("`allow_commits` opens nothing" in said) is in_main_checkout
