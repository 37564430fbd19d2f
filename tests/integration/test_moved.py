"""A repository that was moved keeps its dispatches, and a copy of it gets none."""

import shutil
from pathlib import Path

import pytest
from rig.model import Hold, Write
from rig.steps import move
from rig.world import until

from dispatcher.lifecycle import placed
from dispatcher.lifecycle.context import open_context
from dispatcher.store import audit, markers
from dispatcher.store.markers import Marker
from dispatcher.system.git import Repo

ID = "builder-t-1"
INSIDE = f".dispatch/worktrees/{ID}"


def claim(world, worktree, home_is_recorded):
    """A marker with no agent, for a new worktree or the main checkout."""
    if worktree != world.repo:
        world.git("worktree", "add", "-q", "-b", "t-1", str(worktree))
    repo = Repo.discover(world.repo)
    role = "solo" if worktree == world.repo else "builder"
    markers.save(repo, Marker(ID, "token", str(worktree), role=role))
    audit.record(repo, "dispatch", ID)
    if home_is_recorded:
        claimed(world.repo)


def claimed(checkout):
    with open_context(checkout) as context:
        return [Path(marker.worktree) for marker in markers.live(context.repo)]


def git_folder(world, checkout):
    return Path(world.git("rev-parse", "--path-format=absolute", "--git-common-dir", cwd=checkout))


either_age = pytest.mark.parametrize("home_is_recorded", [True, False])


@either_age
@pytest.mark.parametrize("leaves", ["nothing", "a symlink", "a clone"])
@pytest.mark.parametrize(
    ("before", "after"), [(f"repo/{INSIDE}", f"new/{INSIDE}"), ("trees/a", "trees/a"), ("repo", "new")]
)
def test_a_claim_follows_its_checkout(world, before, after, leaves, home_is_recorded):
    claim(world, world.root / before, home_is_recorded)
    old = move(world)
    if leaves == "a symlink":
        old.symlink_to(world.repo)
    if leaves == "a clone":
        world.git("clone", "-q", ".", str(old))
    assert claimed(world.repo) == [world.root / after]
    assert git_folder(world, world.root / after) == world.repo / ".git"
    assert f"worktree {world.root / after}\n" in world.git("worktree", "list", "--porcelain")


@either_age
@pytest.mark.parametrize("place", [f"repo/{INSIDE}", "trees/a", "repo"])
def test_a_copy_takes_nothing_from_the_original(world, place, home_is_recorded):
    claim(world, world.root / place, home_is_recorded)
    copy = shutil.copytree(world.repo, world.root / "copy")
    assert claimed(copy) == []
    assert claimed(world.repo) == [world.root / place]
    assert git_folder(world, world.root / place) == world.repo / ".git"


@either_age
@pytest.mark.parametrize("step", ["markers.save", "relink", "audit.record", "write_whole"])
def test_a_mend_that_was_cut_short_is_made_again(world, monkeypatch, step, home_is_recorded):
    def die(*_, **__):
        raise KeyboardInterrupt

    claim(world, world.repo / INSIDE, home_is_recorded)
    move(world)
    with monkeypatch.context() as patch:
        patch.setattr(f"dispatcher.lifecycle.relocate.{step}", die)
        with pytest.raises(KeyboardInterrupt):
            claimed(world.repo)
    assert claimed(world.repo) == [world.repo / INSIDE]
    assert git_folder(world, world.repo / INSIDE) == world.repo / ".git"


def test_a_worktree_of_no_dispatch_is_left_alone(world):
    link = world.worktree("theirs") / ".git"
    before = link.read_bytes()
    claim(world, world.repo / INSIDE, True)
    move(world)
    claimed(world.repo)
    assert link.read_bytes() == before


def test_a_submodule_of_a_worktree_that_stayed_is_readable(world):
    world.add_submodule()
    worktree = world.root / "trees/a"
    claim(world, worktree, True)
    world.git("submodule", "update", "--init", cwd=worktree)
    world.write(worktree / "vendor/lib/src/a.py", "A = 2\n")
    move(world)
    claimed(world.repo)
    assert world.git("status", "--short", cwd=worktree / "vendor/lib") == " M src/a.py"


def test_a_placed_file_is_known_by_its_stored_fingerprint_after_a_move(world):
    file = world.write(world.root / "new/.gemini/a", "abc")
    file.chmod(0o644)
    world.write(
        world.root / "placed.json", '{"checkout": "/old", "files": {".gemini/a": "100644 3 352441c2"}}'
    )
    placed.move(world.root, world.root / "new")
    placed.remove(world.root)
    assert not file.exists()


def test_with_a_symlink_left_behind_the_fence_holds_and_close_refuses_an_edit(world):
    world.config(worktree_root=".dispatch/worktrees")
    worktree = world.repo / INSIDE
    held = Hold(Write(worktree / "README.md"))
    world.model.script(held, Write(worktree / "src/t-1.py"))
    world.run("send", world.ticket())
    until(held.reached.is_set)
    move(world).symlink_to(world.repo)
    held.release()
    until(lambda: world.model.tool_results)
    assert "outside your footprint" in world.model.tool_results[0]
    assert world.json("wait", ID)["fenced"]
    assert "src/t-1.py" in world.run("close", ID, code=1).stderr
    assert (worktree / "src/t-1.py").exists()


def test_a_worktree_that_stayed_keeps_its_fence_and_gets_a_new_watcher(world):
    worktree = world.root / "trees/t-1"
    held = Hold(Write(worktree / "README.md"))
    world.model.script(held)
    world.run("send", world.brief())
    until(held.reached.is_set)
    move(world)
    assert world.json("status", ID)["fenced"]
    until(lambda: [str(world.repo) in watcher.cmdline() for watcher in world.watchers()] == [True])
    held.release()
    world.run("wait", ID)
    assert "outside your footprint" in world.model.tool_results[0]


def test_a_copy_cannot_close_the_pane_of_an_original_that_has_moved_too(world):
    pane = world.json("send", world.ticket(), "--wait")["pane"]
    copy = shutil.copytree(world.repo, world.root / "copy")
    move(world)
    world.run("close", "--force", ID, cwd=copy, code=2)
    assert world.panes() == [pane]
    assert world.json("status", ID)["state"] == "done"


def test_files_written_to_the_old_path_are_named_and_status_says_how_to_mend_the_fence(world):
    world.config(worktree_root=".dispatch/worktrees")
    world.run("send", world.ticket(), "--wait")
    old = move(world)
    assert f"resume {ID}" in world.run("status").stderr
    world.write(old / INSIDE / "src/t-1.py", "written at the old path")
    assert str(old / INSIDE) in world.json("say", ID, "go on", "--wait", code=5)["detail"]
