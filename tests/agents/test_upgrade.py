"""Dispatches that the last release launched, after an upgrade in place."""

import pytest
from rig import installs
from rig import world as rig
from rig.model import Hold, Shell, Write
from rig.world import until

RELEASE = "278bdde"
# The release took a commit with this subject for someone else's.
STRAY = "echo x > stray.txt && git add stray.txt && git commit -qm 'Updating headings'"


def launch_held(world, ticket, *steps):
    """Return the hold that keeps its turn running, once it has taken the steps."""
    hold = Hold(Shell("true"))
    world.model.script(*steps, hold, when=f"Build {ticket}.")
    world.run("send", world.ticket(ticket))
    assert hold.reached.wait(30)
    return hold


@pytest.mark.timeout(400)
def test_live_dispatches_go_on_to_the_right_verdict(world, tmp_path, monkeypatch):
    venv = tmp_path / "venv"
    installs.make_venv(venv)
    installs.pip_install(venv, installs.copy_release(tmp_path / "release", RELEASE))
    monkeypatch.setattr(rig, "COMMAND", str(venv / "bin/dispatch-ticket"))
    trees = world.repo / ".dispatch/worktrees"
    for role in world.repo.glob(".dispatch/roles/*.md"):  # The release has no such key.
        role.write_text(role.read_text().replace("delivers: reply\n", ""))
    world.config(setup="echo built > built.txt")
    clean = launch_held(world, "T-1", Shell("echo x > src/t-1.py && git add src && git commit -qm Work"))
    strayed = launch_held(world, "T-2", Shell(STRAY))
    ends_unseen = launch_held(world, "T-3", Shell(STRAY))
    world.run("send", world.ticket("T-4"), "--wait")
    world.write(trees / "builder-t-4/notes.txt", "a person's")
    old_watchers = {process.pid for process in world.watchers()}

    installs.pip_install(venv, installs.copy_todays_source(tmp_path / "today"))
    ends_unseen.release()
    until(lambda: len(world.watchers()) == 2)
    for command in [world.spawn("status") for _ in range(4)]:
        assert (command.communicate()[1], command.returncode) == ("", 0)
    assert len({process.pid for process in world.watchers()} - old_watchers) == 2
    clean.release()
    strayed.release()

    done = world.json("wait", "builder-t-1")
    assert (done["commits"], done["dirty"]) == (1, False)
    for name in ("builder-t-2", "builder-t-3"):
        incomplete = world.json("wait", name, code=5)
        assert "footprint: stray.txt;" in incomplete["detail"]
        assert incomplete["commits"] == 1
    world.model.script(Write(trees / "builder-t-4/other.py"), when="Build T-4.")
    assert world.json("say", "builder-t-4", "Go on.", "--wait")["fenced"]
    assert "outside your footprint" in world.model.tool_results[-1]
    assert "notes.txt" in world.run("close", "builder-t-4", code=1).stderr
    world.run("close", "builder-t-1")
    world.run("audit", "--verify")
