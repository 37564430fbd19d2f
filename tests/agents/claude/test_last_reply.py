"""A turn is `done` before the transcript has its last reply, whose tokens count all the same."""

import json
import os

from rig.model import USAGE_OF_A_REPLY, Hold
from rig.steps import ID
from rig.world import until

import dispatcher
from dispatcher.model.usage import Usage


def cost_of(replies):
    return Usage(**{name: tokens * replies for name, tokens in USAGE_OF_A_REPLY.items()})


def test_a_say_or_a_close_straight_after_the_end_loses_no_tokens(world, monkeypatch):
    world.run("send", world.ticket(), "--wait")
    # In this process, since a command takes about as long to start as the transcript lags.
    monkeypatch.setattr(os, "environ", dict(world.env))
    monkeypatch.chdir(world.repo)
    for text in ("Second.", "Third."):
        world.model.script(hold := Hold())  # Or the reply is written together with the prompt.
        dispatcher.say(ID, text)
        hold.release()
        dispatcher.wait(ID, usage=False)
    dispatcher.close(ID)
    (logged,) = dispatcher.log(ID).dispatches
    assert [turn.usage for turn in logged.turns] == [cost_of(1), cost_of(2), cost_of(3)]


def test_the_json_of_wait_has_the_last_reply(world):
    world.model.script(hold := Hold())
    waiter = world.spawn("send", world.ticket(), "--wait", "--json")
    until(hold.reached.is_set)
    world.await_state("builder-t-1", "working")
    hold.release()
    assert json.loads(waiter.communicate()[0])["usage"] == USAGE_OF_A_REPLY
