def test_the_fence_is_seen_by_the_receipt_with_no_tool_call(world):
    sent = world.json("send", world.ticket())
    assert sent["fenced"] == world.agent.fenced
    assert not any("no fence" in warning for warning in sent["warnings"])
