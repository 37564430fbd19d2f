import shutil
from pathlib import Path

import pytest
from rig.model import Hold

ID = "builder-t-1"


@pytest.fixture
def worktree(world):
    return Path(world.json("send", world.ticket(), "--wait")["worktree"])


def test_a_clean_close_removes_all_and_frees_the_id(world, worktree):
    assert world.json("close", ID)["kept"] == []
    assert (world.panes(), world.git("branch", "--list", "t-1"), worktree.parent.exists()) == ([], "", False)
    assert world.json("send", world.ticket(), "--wait")["turn"] == 1


def test_a_branch_with_commits_is_never_deleted(world, worktree):
    world.git("commit", "--allow-empty", "-qm", "Work", cwd=worktree)
    world.git("merge", "-q", "t-1")
    assert world.json("close", ID, "--force")["kept"] == ["branch"]


def test_each_kind_of_unsaved_work_is_named_and_force_saves_it_all(world, worktree):
    world.git("switch", "-q", "--detach", cwd=worktree)
    world.git("commit", "--allow-empty", "-qm", "Stray", cwd=worktree)
    stray = world.git("rev-parse", "HEAD", cwd=worktree)
    world.write(worktree / "README.md", "staged")
    world.git("add", "README.md", cwd=worktree)
    world.write(worktree / "README.md", "edited")
    world.write(worktree / "new dir/-n ü*.txt", "untracked")
    (worktree / "src/app.py").unlink()
    refusal = world.run("close", ID, code=1).stderr
    assert all(name in refusal for name in ("README.md", "new dir/-n ü*.txt", "src/app.py", stray[:12]))
    assert (world.markers(), len(world.panes())) == ([ID], 1)
    (ref,) = world.json("close", ID, "--force")["saved"]
    saved = [
        world.git("show", f"{ref}{name}") for name in (":README.md", "^2:README.md", ":new dir/-n ü*.txt")
    ]
    assert saved == ["edited", "staged", "untracked"]
    assert (world.git("rev-parse", f"{ref}^"), worktree.exists()) == (stray, False)


def test_work_in_a_nested_repository_is_saved_too(world, worktree):
    world.write(worktree / "vendor/lib.py", "committed")
    for args in (["init", "-q"], ["add", "."], ["commit", "-qm", "Inner"]):
        world.git(*args, cwd=worktree / "vendor")
    world.write(worktree / "vendor/loose.py", "loose")
    assert "vendor" in world.run("close", ID, code=1).stderr
    nested = world.json("close", ID, "--force")["saved"][1]
    assert [world.git("show", f"{nested}:{name}.py") for name in ("lib", "loose")] == ["committed", "loose"]


def test_keep_frees_the_claim_and_leaves_the_files(world, worktree):
    world.write(worktree / "draft.txt", "mine")
    assert world.json("close", ID, "--keep")["kept"] == ["pane", "worktree", "branch"]
    assert (world.markers(), (worktree / "draft.txt").read_text()) == ([], "mine")
    assert "another agent" in world.json("send", world.ticket())["warnings"][0]


def test_all_are_closed_or_none(world, worktree):
    world.model.script(Hold())
    world.run("send", world.ticket("T-2"))
    assert "working" in world.run("close", ID, "builder-t-2", code=1).stderr
    assert len(world.markers()) == 2
    world.run("close", ID, "builder-t-2", "--force")
    assert (world.markers(), world.watchers()) == ([], [])


def test_a_pane_and_a_worktree_that_were_there_before_stay(world, pane, live):
    world.write(world.worktree() / "draft.txt", "mine")
    assert world.json("close", live)["kept"] == ["pane", "worktree", "branch"]
    assert world.tmux("display", "-p", "-t", pane, "#{@dispatch_state}") == ""


def test_a_deleted_worktree_is_no_dead_end(world, worktree):
    shutil.rmtree(worktree)
    assert world.json("status", ID)["dirty"] is False
    assert "deleted" in world.run("say", ID, "still there?", code=3).stderr
    world.run("close", ID)
    assert world.git("worktree", "list").count("\n") == 0
    world.run("send", world.ticket(), "--wait")


@pytest.mark.parametrize("folder_deleted", [False, True])
def test_a_commit_left_behind_on_no_branch_is_named_and_saved(world, worktree, folder_deleted):
    world.git("switch", "-q", "--detach", cwd=worktree)
    world.git("commit", "--allow-empty", "-qm", "Left behind", cwd=worktree)
    world.git("switch", "-q", "t-1", cwd=worktree)
    if folder_deleted:
        shutil.rmtree(worktree)
    assert "no branch" in world.run("close", ID, code=1).stderr
    (ref,) = world.json("close", ID, "--force")["saved"]
    assert "Left behind" in world.git("log", "--format=%s", ref)
