import yaml


def test_a_review_of_a_real_dispatch_passes_the_gate_as_it_is(world):
    spec = "Retry.\n\n```\nBase: other\n```"
    builder = world.json("send", world.ticket(spec=spec), "--wait")
    world.git("commit", "-q", "--allow-empty", "-m", "Retry", cwd=builder["worktree"])

    draft = world.run("new", "--role", "reviewer", "--from", builder["id"]).stdout
    review = yaml.load(draft, yaml.BaseLoader)
    assert (review["spec"], review["base"]) == (spec + "\n", builder["base_commit"])
    assert review["commit"] == world.git("rev-parse", builder["branch"]).strip()
    assert world.json("lint", "-", stdin=draft)["findings"] == []
