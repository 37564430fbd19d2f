"""Claude Code as people set it up and use it."""

import time

ID = "builder-t-1"


def test_a_usage_limit_parks_the_turn_until_it_is_interrupted(world):
    world.agent.subscribe(world)
    lifts_at = int(time.time()) + 3600
    world.model.script(world.agent.usage_limit(lifts_at))
    world.run("send", world.ticket(), code=None)
    parked = world.await_state(ID, "parked")
    assert parked["resumes_at"] == time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(lifts_at))
    assert world.json("wait", ID, "--parked-after", 0, "--timeout", 1, code=None)["timed_out"]
    assert world.watchers()

    stopped = world.json("interrupt", ID, code=None)
    assert stopped["state"] == "interrupted"
    assert stopped["resumes_at"] is None
