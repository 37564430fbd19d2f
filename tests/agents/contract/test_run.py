from rig.backlogs import NO_BUG, backlog, builds, outcomes, subjects


def test_two_chained_tickets_land(world):
    world.role("builder", delivers="commits")
    world.config(checks={"tests": NO_BUG})
    builds(world, "A")
    builds(world, "B", command="cp src/a.py src/b.py")
    results = world.json("run", backlog(world, {"ticket": "B", "after": ["A"]}, "A"))
    assert outcomes(results) == {"A": "landed", "B": "landed"}
    assert subjects(world) == ["A", "B"]
    assert (world.repo / "src/b.py").read_text() == "A\n"
    assert (len(world.model.requests), world.markers()) == (4, [])
