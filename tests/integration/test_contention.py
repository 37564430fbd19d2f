"""Several commands on one dispatch at once, and a record that cannot be read."""

import json

from rig.model import Hold
from rig.world import until

ID = "builder-t-1"


def test_each_end_is_notified_once_however_many_commands_look(world):
    notices = world.write(world.root / "notices", "")
    world.config(notify=f"cat >> {notices}")
    world.run("send", world.ticket(), "--wait")
    say = ("say", ID, "Go on.", "--turn", 2, "--when-ready", 60, "--wait")
    commands = [world.spawn(*args) for args in (say, say, ("wait", ID), ("status", ID), ("status",))]
    errors = [command.communicate(timeout=120)[1] for command in commands]
    assert [command.returncode for command in commands[:3]] == [0, 0, 0], errors
    world.run("say", ID, "Last.", "--wait")
    world.run("close", ID)

    def ended_turns():
        given = [json.loads(line) for line in notices.read_text().split("\n")[:-1]]
        return [notice["turn"] for notice in given if notice["state"] == "done"]

    until(lambda: 3 in ended_turns())
    assert ended_turns() == [1, 2, 3]


def test_a_record_that_cannot_be_opened_fails_that_dispatch_alone(world):
    world.run("send", world.ticket(), "--wait")
    (transcript,) = world.home.glob(".claude/projects/*/*.jsonl")
    world.run("send", world.ticket("T-2"), "--wait")
    transcript.unlink()
    transcript.mkdir()
    assert [dispatch["state"] for dispatch in world.json("status")] == ["failed", "done"]
    world.run("close", ID, "--force")


def test_close_spares_a_working_agent_whose_record_cannot_be_read(world):
    world.model.script(hold := Hold())
    pane = world.json("send", world.ticket())["pane"]
    assert hold.reached.wait(30)
    (transcript,) = world.home.glob(".claude/projects/*/*.jsonl")
    with transcript.open("a") as file:
        line = {"type": "assistant", "timestamp": "2999-01-01T00:00:00Z", "message": {"content": "text"}}
        file.write(json.dumps(line) + "\n")
    assert "--force" in world.run("close", ID, code=1).stderr
    assert pane in world.panes()
    world.run("close", ID, "--force")
