"""What one dispatch's damaged or unexpected files do to it, and to the others."""

import contextlib
import json

import pytest
from rig.model import Hold, Shell

from dispatcher.store.ledger import Ledger
from dispatcher.system.git import Repo

ID = "builder-t-1"


def change_marker(world, **fields):
    marker = world.state / f"markers/{ID}.json"
    marker.write_text(json.dumps(json.loads(marker.read_text()) | fields))


def test_a_record_that_cannot_be_read_fails_that_dispatch_alone(world):
    world.model.script(Shell("true"), hold := Hold())
    world.run("send", world.ticket())
    assert hold.reached.wait(30)
    (transcript,) = world.home.glob(".claude/projects/*/*.jsonl")
    world.run("send", world.ticket("T-2"), "--wait")
    with transcript.open("a") as file:
        line = {"type": "assistant", "timestamp": "2999-01-01T00:00:00Z", "message": {"content": "text"}}
        file.write(json.dumps(line) + "\n")
    hold.release()
    unreadable, other = world.json("status")
    assert (unreadable["state"], other["state"]) == ("failed", "done")
    assert str(world.state / "errors.log") in unreadable["detail"]
    assert world.json("peek", ID)["state"] == "failed"
    assert (world.state / "errors.log").read_text().count("reading the record") <= 2
    world.run("close", ID, "--force")


def test_a_marker_with_an_unknown_key_is_read(world):
    world.run("send", world.ticket(), "--wait")
    change_marker(world, colour="green")
    assert world.json("status", ID)["state"] == "done"
    world.run("close", ID)


@pytest.mark.parametrize("damage", [{"runtime": "no-such-agent"}, {"agent": None}, {"created": "all"}])
def test_force_closes_whatever_the_marker_holds(world, damage):
    world.run("send", world.ticket(), "--wait")
    change_marker(world, **damage)
    world.run("close", ID, "--force")
    assert world.markers() == []


def test_the_config_that_init_writes_starts_no_notifier(world):
    world.run("init")
    world.run("send", world.ticket(), "--wait")
    assert not (world.state / "locks/notifier").exists()


def test_a_closed_dispatch_keeps_its_record_in_the_ledger(world):
    world.run("send", world.ticket(), "--wait")
    world.run("close", ID)
    with contextlib.closing(Ledger(Repo.discover(world.repo))) as ledger:
        closed = ledger.closed.last_called(ID)
        assert (closed.branch, ledger.turns.latest(closed.token).state) == ("t-1", "done")
