import pytest
from rig.model import Hold, Shell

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


def test_a_dispatch_over_its_budget_takes_no_turn_until_that_is_raised(world):
    world.run("send", world.ticket(token_budget=20), "--wait")
    assert world.json("say", ID, "Second.", "--wait")["usage"]["output_tokens"] == 10
    refused = world.run("say", ID, "Third.", code=1)
    assert "--token-budget 52" in refused.stderr
    assert world.json("say", ID, "Third.", "--token-budget", "1k", "--wait")["state"] == "done"


@pytest.mark.slow
def test_a_failed_check_is_not_sent_back_to_a_dispatch_over_its_budget(world):
    world.config(checks={"tests": "false"}, token_budget=20)
    world.role("builder", delivers="commits")
    world.model.script(Shell("echo x > src/t-1.py && git add src && git commit -qm Work"))
    ended = world.json("send", world.ticket(), "--wait", code=5)
    assert ended["turn"] == 1
    assert "--token-budget" in ended["detail"]
