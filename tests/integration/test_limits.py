import pytest
from rig.model import Hold

from dispatcher.store import markers
from dispatcher.system import processes
from dispatcher.system.git import Repo

ID = "builder-t-1"


@pytest.mark.slow
def test_a_turn_past_its_time_fails_and_the_next_one_goes_on(world):
    world.config(time_limit="2h")
    world.role("builder", time_limit="1s")
    world.model.script(Hold())
    stopped = world.json("send", world.ticket(), "--wait", code=5)
    assert stopped["state"] == "failed"
    assert "past the time_limit of 1 s" in stopped["detail"]
    assert stopped["usage"] is None

    assert world.json("say", ID, "Carry on.", "--wait")["state"] == "done"
    assert world.model.copies("Build T-1.") == 1


@pytest.mark.slow
def test_the_briefs_model_outlasts_a_resume(world):
    world.role("builder", model="of-the-role", effort="low")
    sent = world.json("send", world.ticket(model="of-the-brief"), "--wait")
    world.tmux("kill-pane", "-t", sent["pane"])
    world.await_state(ID, "gone")
    world.run("resume", ID)
    (marker,) = markers.live(Repo.discover(world.repo))
    assert "--model of-the-brief --effort low" in " ".join(processes.argv(marker.agent.pid))


def test_the_option_wins_and_the_briefs_model_is_not_for_that_runtime(world):
    sent = world.json("send", world.ticket(runtime="codex", model="gpt-5"), "--runtime", "claude")
    assert sent["runtime"] == "claude"
    assert any("are for codex" in warning for warning in sent["warnings"])
