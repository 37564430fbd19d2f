"""Claude Code in a repository that is moved under it."""

from rig.model import Hold, Write
from rig.steps import move
from rig.world import until

from dispatcher.lifecycle import relocate
from dispatcher.store import markers
from dispatcher.system.git import Repo

ID = "builder-t-1"
INSIDE = f".dispatch/worktrees/{ID}"


def test_a_dispatch_goes_on_when_its_repository_is_renamed_in_a_turn(world):
    world.config(worktree_root=".dispatch/worktrees")
    old, new = world.repo / INSIDE, world.root / "new" / INSIDE
    held = Hold(Write(old / "src/t-1.py"))
    world.model.script(held, Write(old / "src/t-1.py"), Write(new / "other.py"), Write(new / "src/t-1.py"))
    world.run("send", world.ticket())
    until(held.reached.is_set)
    move(world)
    held.release()
    until(lambda: len(world.model.tool_results) == 4)  # No command has run: the fence mends it.
    assert f"moved to {new}" in world.model.tool_results[0]
    assert "outside your footprint" in world.model.tool_results[2]
    assert not old.exists()

    ended = world.json("wait", ID)
    assert (ended["state"], ended["worktree"], ended["fenced"]) == ("done", str(new), True)
    repo = Repo.discover(world.repo)
    assert f"resume {ID}" in relocate.move_warnings(repo, markers.get(repo, ID))[0]
    assert world.json("say", ID, "More.", "--wait")["state"] == "done"

    world.kill_tmux()
    world.await_state(ID, "gone")
    world.agent.configure(world)  # The user trusts the new folder.
    world.run("resume", ID)
    assert world.json("say", ID, "Again.", "--wait")["state"] == "done"
    assert "Build T-1." in world.model.requests[-1].text
    assert relocate.move_warnings(repo, markers.get(repo, ID)) == ()

    world.git("add", ".", cwd=new)
    world.git("commit", "-qm", "Work", cwd=new)
    world.run("close", ID)
    assert not new.exists()
