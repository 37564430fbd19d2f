from rig.steps import arrived_once
from rig.world import until

ID = "builder-t-1"
ONCE = "Dispatch-Id: builder-t-1"


def test_lost_enter(world, relayed):
    (lose := world.root / "lose-enter").touch()
    world.run("send", world.brief(), "--pane", relayed, "--receipt-timeout", 0.3, code=4)
    world.run("wait", ID, code=4)
    assert f"resubmit {ID}" in world.run("send", world.brief(), "--pane", relayed, code=1).stderr
    lose.unlink()
    world.run("resubmit", ID)
    arrived_once(world)


def test_slow_agent_with_enter_unread(world, relayed):
    world.run("send", world.brief(), "--pane", relayed, "--no-submit", code=4)
    (hold := world.root / "hold").touch()
    for _ in range(2):
        world.run("resubmit", ID, "--receipt-timeout", 0.2, code=4)
    hold.unlink()
    world.run("resubmit", ID)
    arrived_once(world)
    assert world.json("say", ID, "and next", "--wait")["state"] == "done"


def test_a_persons_own_turn_is_no_receipt(world, pane):
    world.run("send", world.brief(), "--pane", pane, "--no-submit", code=4)
    world.press(pane, "C-c")
    until(lambda: "Pasted text" not in world.screen(pane))
    world.type(pane, "what time is it")
    world.press(pane, "Enter")
    until(lambda: world.model.requests)
    assert world.json("resubmit", ID, "--wait", "--when-ready", 10)["state"] == "done"
    assert (world.model.copies(ONCE), len(world.model.requests)) == (1, 2)


def test_many_resubmits_at_once(world, pane):
    world.run("send", world.brief(), "--pane", pane, "--no-submit", code=4)
    assert [process.wait(100) for process in [world.spawn("resubmit", ID) for _ in range(6)]] == [0] * 6
    arrived_once(world)


def test_say_with_a_turn_number_is_safe_to_repeat(world, live):
    world.run("say", live, "twice over", "--turn", 2, "--no-submit", code=4)
    for _ in range(2):
        assert world.json("say", live, "twice over", "--turn", 2, "--wait")["turn"] == 2
    world.run("say", live, "other words", "--turn", 2, code=1)
    world.run("say", live, "too far", "--turn", 4, code=1)
    assert (world.model.copies("twice over"), len(world.model.requests)) == (1, 2)


def test_closing_a_stalled_dispatch_leaves_the_composer_empty(world, pane):
    world.run("send", world.brief(), "--pane", pane, "--no-submit", code=4)
    world.run("close", ID)
    world.run("send", world.brief(), "--pane", pane)
    arrived_once(world)
