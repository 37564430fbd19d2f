"""Copies in a worktree, and the verdict on a turn."""

import pytest
from rig.model import Shell

ID = "builder-t-1"


@pytest.fixture
def ticket(world):
    for path in ("CLAUDE.md", "specs/plan.md", "README.md"):
        world.write(world.repo / path, f"Uncommitted {path}.\n")
    return world.ticket(inputs=["specs/plan.md", "README.md"])


def test_the_agent_reads_its_copies_and_they_are_not_its_changes(world, ticket):
    world.model.script(Shell("cat CLAUDE.md specs/plan.md README.md"))
    ended = world.json("send", ticket, "--wait")
    assert world.model.tool_results[0].count("Uncommitted") == 3
    assert (ended["state"], ended["dirty"]) == ("done", False)
    world.run("close", ID)
    assert world.git("for-each-ref", "refs/dispatch-ticket") == ""
    assert not world.trees.exists()


def test_a_copy_that_is_committed_outside_the_footprint_is_incomplete(world, ticket):
    world.model.script(Shell("git add -A && git commit -qm All"))
    detail = world.json("send", ticket, "--wait", code=5)["detail"]
    assert "outside the footprint: CLAUDE.md, README.md, specs/plan.md" in detail


def test_an_edited_copy_is_no_stray_and_holds_up_close(world, ticket):
    world.model.script(Shell("echo ticked >> specs/plan.md; rm CLAUDE.md; git checkout README.md"))
    world.run("send", ticket, "--wait")
    assert "specs/plan.md" in world.run("close", ID, code=1).stderr


def test_inputs_reach_a_named_pane(world, pane):
    world.write(world.repo / "plan.md", "The plan.")
    world.model.script(Shell("cat plan.md"))
    ended = world.json("send", world.ticket(inputs=["plan.md"]), "--pane", pane, "--wait")
    assert world.model.tool_results == ["The plan."]
    assert not ended["dirty"]
