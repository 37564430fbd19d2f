import pytest
from rig.model import Say, Shell


@pytest.mark.parametrize(("in_brief", "turns"), [({}, 2), ({"retries": 0}, 1)])
def test_a_briefs_retries_win_over_its_roles_and_those_over_the_configs(world, in_brief, turns):
    world.config(checks={"tests": "false"}, retries=5)
    world.role("builder", delivers="commits", retries=1)
    commit = Shell("echo more >> src/t-1.py && git add src && git commit -qm Work")
    world.model.script(*[commit, Say("Done.")] * 3)
    assert world.json("send", world.ticket(**in_brief), "--wait", code=5)["turn"] == turns
