def test_say_runs_a_bare_command_only_if_the_role_lists_it(world):
    world.write(world.home / ".claude/commands/tidy.md", "Sweep the floor of $ARGUMENTS.\n")
    live = world.json("send", world.ticket(), "--wait")["id"]
    assert "`commands`" in world.run("say", live, "/tidy src", code=1).stderr
    world.role("builder", commands=["/tidy"])
    assert "/tidy" in world.run("say", live, "/model opus", code=1).stderr
    assert world.json("say", live, "/tidy src", "--wait")["state"] == "done"
    assert "Sweep the floor of src." in str(world.model.requests[-1])
