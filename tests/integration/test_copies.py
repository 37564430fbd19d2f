"""Copies in a worktree, and the verdict on a turn."""

import os
import shutil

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


def test_resume_says_what_a_worktree_that_it_makes_again_lacks(world):
    sent = world.json("send", world.ticket(), "--wait")
    world.reboot()
    shutil.rmtree(sent["worktree"])
    world.write(world.repo / "node_modules/a/index.js", "")
    world.write(world.repo / ".git/hooks/pre-commit", "")
    world.git("config", "core.hooksPath", ".git/hooks")
    warnings = " ".join(world.json("resume", ID)["warnings"])
    assert "will skip the git hooks" in warnings
    assert "lacks the main checkout's node_modules" in warnings


def test_the_main_checkouts_test_runner_does_not_find_the_agents_tests(world):
    world.write(world.repo / "app.test.js", "")
    world.model.script(Shell("echo 'throw new Error()' > unfinished.test.js; node --test; echo exit $?"))
    world.env["PATH"] += os.pathsep + os.path.dirname(shutil.which("node"))
    world.run("send", world.ticket(footprint=["unfinished.test.js"]), "--wait")
    assert "exit 1" in world.model.tool_results[0]
    assert "# pass 1" in world.sh("node", "--test", "--test-reporter=tap")


@pytest.mark.parametrize("path", ["CLAUDE.md", "README.md"])
def test_a_copy_is_incomplete_until_no_commit_holds_it(world, ticket, path):
    world.model.script(Shell(f"git add {path} && git commit -qm Oops && git revert --no-edit HEAD"))
    assert f"its commits hold {path}" in world.json("send", ticket, "--wait", code=5)["detail"]
    world.model.script(Shell("git reset -q main"))
    assert world.json("say", ID, "Rewrite them.", "--wait")["state"] == "done"


def test_a_copy_that_base_has_since_committed_may_be_squashed_in(world, ticket):
    world.run("send", ticket, "--wait")
    world.git("add", "CLAUDE.md")
    world.git("commit", "-qm", "Share the instructions")
    own_work = "touch src/t-1.py && git add src"
    world.model.script(Shell(f"rm CLAUDE.md && git merge --squash main && {own_work} && git commit -m Both"))
    ended = world.json("say", ID, "Take in main.", "--wait")
    assert (ended["state"], ended["commits"]) == ("done", 1)


def test_a_run_of_the_checks_leaves_the_copies_free_to_go(world, ticket):
    world.role("builder", delivers="commits")
    world.config(checks={"test": "true"})
    world.model.script(Shell("touch src/t-1.py && git add src && git commit -qm Work"))
    world.run("send", ticket, "--wait")
    assert not world.json("say", ID, "Is that all?", "--wait")["dirty"]
    world.run("close", ID)
