"""`run`, killed anywhere on a ticket's way: the same command carries on, and does nothing twice."""

import pytest
from rig.backlogs import NO_BUG, backlog, builds, outcomes, script, subjects
from rig.kills import assert_tidy, killed_at, turns_with
from rig.model import Say

pytestmark = pytest.mark.slow


def kill_and_carry_on(world, steps):
    """Kill a `run` at each of these steps, each counted from its own start. Returns how many were killed."""
    world.role("builder", delivers="commits")
    world.config(checks={"tests": NO_BUG})
    builds(world, "A")
    script(world, "A", Say("Verdict: ready."), role="reviewer")
    command = ["run", backlog(world, "A"), "--review"]

    kills = sum(killed_at(world, "SIGKILL", step, *command) for step in steps)

    assert outcomes(world.json(*command)) == {"A": "landed"}
    assert turns_with(world, "Dispatch-Id: reviewer-a\n") == [1]
    assert world.model.copies("Build A.") == 1
    assert len(world.model.requests) == 3  # The builder's commit, its reply, and the review.
    assert subjects(world) == ["A"]
    # A kill just after the audit log's line has the next command write that again.
    logged = {one["commit"] for one in world.json("audit") if one["event"] == "land"}
    assert logged == {world.git("rev-parse", "main")}
    assert world.git("branch", "--format=%(refname:short)") == "main"
    assert [tree.name for tree in world.trees.glob("*-a")] == []
    assert "-a\n" not in world.git("worktree", "list", "--porcelain")
    assert world.git("status", "--porcelain") == ""
    assert_tidy(world)
    return kills


@pytest.mark.parametrize("step", [70, 130])
def test_killed_again_and_again_it_sends_and_lands_once(world, step):
    assert kill_and_carry_on(world, [step] * 4) >= 2
