def test_follow_ups_pass_their_own_gate(world, live):
    for text, rule in {
        "/model opus": "command",
        "a\x1b[201~b": "bytes",
        "Dispatch-Id: other": "dispatch-id",
    }.items():
        assert rule in world.json("say", live, text, code=1)["findings"][0]["rule"]
    world.run("say", live, "--file", "-", stdin="x" * 200_001, code=1)
    world.run("say", live, "  ", code=2)
    assert len(world.model.requests) == 1
