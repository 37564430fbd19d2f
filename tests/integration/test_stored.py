"""State that a released version wrote opens whole. Each folder of tests/stored is from a real run."""

import contextlib
import sqlite3

import pytest
from rig.world import CHECKOUT


@pytest.mark.parametrize("sample", sorted((CHECKOUT / "tests/stored").iterdir()), ids=lambda path: path.name)
def test_stored_state_opens_whole(world, sample):
    for file in sample.iterdir():
        text = file.read_text().replace("@ROOT@", str(world.root))
        world.write(world.state / ("markers" if file.suffix == ".json" else "") / file.name, text)
    with contextlib.closing(sqlite3.connect(world.state / "ledger.sqlite")) as ledger:
        ledger.executescript((world.state / "ledger.sql").read_text())
    done, stalled = world.json("status")
    assert (done["state"], done["turn"], done["reply"]) == ("gone", 2, "Second reply.")
    assert (done["footprint"], "ended (done)" in done["detail"]) == (["src/t-1.py", "more.py"], True)
    assert (stalled["id"], stalled["delivered"]) == ("builder-t-2", False)
    assert "builder-t-1" in world.run("send", world.ticket("T-3", footprint=["more.py"]), code=1).stderr
    events = [entry["event"] for entry in world.json("audit")]
    assert events == ["dispatch", "add-footprint", "say", "dispatch", "refusal"]
    world.run("audit", "--verify")
    world.run("close", "builder-t-1", "builder-t-2")
    (logged,) = world.json("log", "builder-t-1")["dispatches"]
    assert logged["turns"][1]["reply"] == "Second reply."
    assert logged["turns"][1]["transcript"].endswith(".jsonl")
    # That release kept no marker of a dispatch that it closed.
    with contextlib.closing(sqlite3.connect(world.state / "ledger.sqlite")) as ledger, ledger:
        ledger.execute("DELETE FROM closed")
    assert "Second reply." in world.run("log", "builder-t-1").stdout
    assert world.json("log")["totals"]["dispatches"] == 2


def test_state_of_a_newer_version_is_refused(world):
    world.write(world.state / "markers/later.json", '{"format": 99}')
    assert "newer" in world.run("status", code=2).stderr
