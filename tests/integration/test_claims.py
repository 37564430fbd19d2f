import pytest

ID = "builder-t-1"


def codes(processes):
    return sorted(process.wait(100) for process in processes)


def test_a_refused_brief_leaves_no_marker_and_never_removes_anothers(world, pane, live):
    world.worktree("t-2")
    bad = world.brief("T-2")
    bad.write_text(
        bad.read_text().replace("Base: main", "Base: mian").replace("[snippet: commit-cadence]", "")
    )
    assert {"base", "snippet"} <= {finding["rule"] for finding in world.json("send", bad, code=1)["findings"]}
    assert ID in world.run("send", world.brief(), "--pane", pane, code=1).stderr
    assert world.markers() == [ID]
    assert world.state.stat().st_mode & 0o077 == 0


def test_of_many_senders_on_one_ticket_exactly_one_wins(world):
    briefs = [world.ticket(f"N{n}", dispatch_id=f"id-{n}", branch=f"b-{n}") for n in range(6)]
    for number, brief in enumerate(briefs):
        brief.write_text(brief.read_text().replace(f"ticket: N{number}", "ticket: T-1"))
    assert codes([world.spawn("send", brief) for brief in briefs]) == [0, 1, 1, 1, 1, 1]
    assert (len(world.markers()), len(world.panes())) == (1, 1)


def test_of_many_senders_on_one_pane_exactly_one_wins(world, pane):
    briefs = [world.brief(f"T-{n}", branch="t-1") for n in (1, 1, 1, 2, 3, 4)]
    assert codes([world.spawn("send", brief, "--pane", pane, "--wait") for brief in briefs]) == [
        0,
        1,
        1,
        1,
        1,
        1,
    ]
    assert (world.model.copies("Dispatch-Id"), len(world.model.requests)) == (1, 1)


def test_senders_on_different_panes_each_reach_their_own(world):
    panes = {n: world.start_agent(f"t-{n}") for n in range(5)}
    senders = [
        world.spawn("send", world.brief(f"T-{n}"), "--pane", pane, "--wait") for n, pane in panes.items()
    ]
    assert codes(senders) == [0] * 5
    for n in panes:
        (request,) = [one for one in world.model.requests if f"Dispatch-Id: builder-t-{n}" in one.text]
        assert f"Primary working directory: {world.worktree(f't-{n}')}" in str(request.body)
    assert world.json("audit", "--verify")["lines"] == 5


def test_footprints_are_compared_as_patterns_and_told_to_later_briefs(world):
    world.config(shared_paths=["CHANGELOG.md"])
    world.run("send", world.ticket(footprint=["src/new/**", "CHANGELOG.md"]))
    assert ID in world.run("send", world.ticket("T-2", footprint=["src/*/later.py"]), code=1).stderr
    world.run("send", world.ticket("T-2", footprint=["docs/*.md", "CHANGELOG.md"]), "--wait")
    (request,) = [one for one in world.model.requests if "builder-t-2" in one.text]
    assert "src/new/**" in request.text.rpartition("Owned elsewhere:")[2]


def test_a_dry_run_writes_and_types_nothing(world, pane):
    brief = world.brief()
    assert world.run("send", brief, "--pane", pane, "--dry-run").stdout == brief.read_text()
    assert world.json("send", world.ticket("T-2"), "--dry-run")["branch"] == "t-2"
    world.run("send", world.ticket("T-2", base="nowhere"), "--dry-run", code=1)
    assert not world.state.exists()
    assert "flow" not in world.screen(pane)


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["send", "missing.md"], "cannot read"),
        (["send", "{latin}"], "UTF-8"),
        (["send", "{brief}", "--pane", "%9"], "no tmux server"),
        (["send", "{brief}", "--fresh"], "--pane"),
        (["send", "{brief}", "--when-ready", "nan"], "seconds"),
        (["send"], "Missing"),
        (["wait", "nobody"], "no live dispatch"),
        (["close", "../x"], "no live dispatch"),
        (["say", "nobody", "hi"], "no live dispatch"),
        (["resume"], "--all"),
        (["nonsense"], "No such command"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(world, args, cause):
    (latin := world.root / "latin.md").write_bytes("Spec: café".encode("latin-1"))
    args = [arg.format(latin=latin, brief=world.brief()) for arg in args]
    error = world.run(*args, code=2).stderr
    assert cause in error
    assert error.count("\n") == 1
    assert cause in world.json(*args, code=2)["error"]
    assert not world.state.exists()


def test_outside_a_repository(world):
    assert "not in a git checkout" in world.run("status", cwd=world.home, code=2).stderr


def test_a_damaged_marker_is_named_and_can_be_set_aside(world, live):
    (world.state / f"markers/{live}.json").write_text("{")
    assert f"close --force {live}" in world.run("status", code=2).stderr
    world.run("close", "--force", live)
    assert world.json("status") == []
