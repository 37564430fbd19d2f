"""Claude Code on another host is sent a ticket, is steered, and its work lands at home."""

from rig.backlogs import builds, commit, subjects
from rig.hosts import FarHost

ID = "builder-t-1"


def test_its_work_lands_at_home(world):
    with FarHost(world, runtime="claude") as box:
        world.role("builder", delivers="commits")
        world.config(hosts={"box": box.entry})
        builds(world, "T-1", commit("echo 2 > src/t-1.py", "More"))
        done = world.json("send", world.ticket(), "--host", "box", "--wait")
        assert (done["host"], done["runtime"], done["reply"]) == ("box", "claude", "Built.")
        world.run("say", ID, "One more.", "--wait")
        world.run("land", ID, "--unchecked")
        assert (subjects(world), box.leftovers()) == (["T-1", "More"], [])
