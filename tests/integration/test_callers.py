"""Who may close a dispatch, or grant it files."""

import pytest
from rig.model import Shell
from rig.world import until

ID = "builder-t-1"


def variables(world, **changes):
    return {"DISPATCH_ID": ID, "DISPATCH_MAIN": str(world.repo)} | changes


@pytest.mark.parametrize("command", [f"close {ID} --force", f"say {ID} --add-footprint more.py"])
def test_an_agent_is_known_by_its_lineage_and_its_attempt_is_logged(world, command):
    world.model.script(Shell(f"env -u DISPATCH_ID dispatch-ticket {command}"))
    done = world.json("send", world.ticket(), "--wait")
    assert "its own dispatch" in world.model.tool_results[0]
    assert done["footprint"] == ["src/t-1.py"]
    assert world.json("audit")[-1]["why"] == f"this command runs under the agent of {ID}"


def test_an_agent_is_known_by_its_variables_in_its_own_repository_alone(world, live):
    assert "its own dispatch" in world.run("close", ID, code=1, env=variables(world)).stderr
    world.run("close", ID, env=variables(world, DISPATCH_MAIN=str(world.root)))


def test_an_agent_may_close_another_dispatch(world, live):
    world.model.script(Shell(f"dispatch-ticket close {ID}"))
    world.run("send", world.ticket("T-2"), "--wait")
    assert [one["id"] for one in world.json("status")] == ["builder-t-2"]


def test_notify_may_close_the_dispatch_whose_environment_it_has(world):
    closed = world.root / "closed"
    world.config(notify=f"""grep -q '"state": "done"' && dispatch-ticket close {ID} && touch {closed}""")
    world.run("send", world.ticket(), env=variables(world))
    until(closed.exists)
    assert world.markers() == []
