"""Turns that end and begin while nobody looks, so that one look finds them all."""

import contextlib
import json

import pytest
from rig.model import Hold
from rig.world import until

from dispatcher.hooks.inputs import CONFIG_FILE
from dispatcher.lifecycle.context import open_context
from dispatcher.lifecycle.new_turns import record_typed_turn
from dispatcher.model.turn import Progress, Successor
from dispatcher.store import markers
from dispatcher.store.ledger import Ledger
from dispatcher.system.git import Repo

ID = "builder-t-1"


def kill_watchers(world):
    for watcher in world.watchers():
        watcher.kill()
    until(lambda: not world.watchers())


def await_replies(world, count):
    def replies():
        records = world.home.glob(".claude/projects/*/*.jsonl")
        lines = [line for record in records for line in record.read_text().split("\n")[:-1]]
        return [line for line in lines if json.loads(line)["type"] == "assistant"]

    until(lambda: len(replies()) >= count)


def type_turn(world, pane, text):
    world.type(pane, text)
    world.press(pane, "Enter")


def status(world):
    """Like `world.json`, but a `status` that never ends fails soon."""
    out, _ = world.spawn("status", "--json", ID).communicate(timeout=60)
    return json.loads(out)


def stored_states(world):
    repo = Repo.discover(world.repo)
    token = markers.get(repo, ID).token
    with contextlib.closing(Ledger(repo)) as ledger:
        count = ledger.turns.latest(token).number
        return [ledger.turns.get(token, number).state for number in range(1, count + 1)]


@pytest.mark.parametrize("receipt_was_seen", [True, False])
def test_an_unseen_end_and_the_turn_typed_after_it_are_each_recorded_once(world, receipt_was_seen):
    world.model.script(hold := Hold())
    if receipt_was_seen:
        pane = world.json("send", world.ticket())["pane"]
        kill_watchers(world)
    else:
        pane = world.json("send", world.ticket(), "--no-submit", code=None)["pane"]
        kill_watchers(world)
        world.press(pane, "Enter")
    assert hold.reached.wait(30)
    hold.release()
    await_replies(world, 1)
    type_turn(world, pane, "And the docs.")
    await_replies(world, 2)
    assert status(world)["turn"] == 2
    world.run("wait", ID)
    assert stored_states(world) == ["done", "done"]


def test_a_look_that_records_a_typed_turn_too_late_leaves_the_fence_at_the_latest(world):
    world.run("send", world.ticket(), "--wait")
    with open_context(world.repo) as context:
        recorder = context.recorder_of(ID)
        first = recorder.latest()
        world.run("say", ID, "Second.", "--wait")
        world.run("say", ID, "Third.", "--wait")
        record_typed_turn(recorder, first, Successor("late", first.cursor, Progress(received=True)))
        assert json.loads((recorder.agent.pane_dir / CONFIG_FILE).read_text())["turn"] == 3
