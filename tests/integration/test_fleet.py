import pytest
import yaml
from rig.model import Hold, Write
from rig.world import until

DEFAULTS = {"role": "builder", "base": "main", "owner_intent": "Why not.", "spec": "Build it."}


def fleet(world, *briefs):
    return world.write(
        world.root / "fleet.yaml", yaml.safe_dump({"defaults": DEFAULTS, "briefs": list(briefs)})
    )


def member(name, **more):
    return {"ticket": name, "footprint": [f"src/{name}.py"], **more}


def test_one_finding_and_nothing_launches(world):
    file = fleet(world, member("a"), member("b", footprint=["src/a*"]), member("c", base="nowhere"))
    findings = world.json("fleet", file, code=1)["findings"]
    assert len(findings) == 2
    assert (world.markers(), world.panes(), world.git("branch", "--list", "a")) == ([], [], "")


def test_a_failed_launch_stops_no_other_and_the_same_file_launches_only_it(world):
    world.config(setup=f'[ "$DISPATCH_ID" != builder-b ] || [ -e {world.root}/mended ]')
    file = fleet(world, member("c"), member("b"), member("a", output_path="out/a.md"))
    world.model.script(Write(world.trees / "builder-a/out/a.md"), when="Id: builder-a")
    assert [one["state"] for one in world.json("fleet", file, "--wait", code=5)] == ["done", "failed", "done"]
    (world.root / "mended").touch()
    table = world.run("fleet", file, "--wait").stdout
    assert [line.split() for line in table.splitlines()[1:]] == [
        ["builder-c", "done", "-"],
        ["builder-b", "done", "-"],
        ["builder-a", "done", "out/a.md"],
    ]
    firsts = [request.text for request in world.model.requests if not request.tool_results]
    assert len(firsts) == 3
    assert all(text.rpartition("Owned elsewhere:")[2].count("src/") == 2 for text in firsts)
    world.run("fleet", file, "--close")
    assert (world.markers(), world.panes()) == ([], [])


def test_a_terminal_shows_progress(world):
    world.config(setup=f"until [ -e {world.root}/go ]; do sleep 0.05; done")
    file = fleet(world, member("a"), member("b"))
    terminal = world.window(
        ["sh", "-c", f"dispatch-ticket fleet {file} --wait --close; echo exit=$?; cat"], world.repo
    )
    world.see(terminal, "builder-b  launching")
    (world.root / "go").touch()
    world.see(terminal, "exit=0")
    assert world.markers() == []


@pytest.mark.parametrize("killed", [False, True])
def test_a_turn_is_watched_while_another_launch_hangs_or_once_the_fleet_is_killed(world, killed):
    hangs = f'[ "$DISPATCH_ID" = builder-a ] || until [ -e {world.root}/go ]; do sleep 0.05; done'
    world.config(setup=hangs)
    world.model.script(hold := Hold())
    process = world.spawn("fleet", fleet(world, member("a"), member("b")))
    assert process.stderr.readline() == "builder-a: working\n"
    if killed:
        process.kill()
    hold.release()
    # Only the watcher looks: no command is run.
    until(lambda: world.tmux("list-panes", "-a", "-F", "#{@dispatch_state}") == "done")
    (world.root / "go").touch()
    process.communicate()
    assert killed or process.returncode == 0


def test_an_interrupt_rolls_back_those_that_have_not_typed(world):
    # One `setup` has to be ended; the other succeeds as it is told to end.
    hang = f"touch {world.root}/$DISPATCH_ID; while :; do sleep 0.05; done"
    world.config(setup=f'[ "$DISPATCH_ID" = builder-a ] && trap "exit 0" TERM; {hang}')
    process = world.spawn("fleet", fleet(world, member("a"), member("b")))
    until(lambda: len([*world.root.glob("builder-?")]) == 2)
    process.terminate()
    process.communicate()
    assert (process.returncode, world.markers(), world.panes(), world.model.requests) == (130, [], [], [])


def test_one_that_was_closed_with_its_output_delivered_is_not_missing(world):
    world.model.script(Write(world.trees / "builder-a/a.md"))
    first = member("a", output_path="a.md")
    world.run("fleet", fleet(world, first), "--wait", "--close")
    again = world.json("fleet", fleet(world, first, member("b")), "--wait")
    assert ([one["state"] for one in again], world.markers()) == (["done", "done"], ["builder-b"])
    assert "output-taken" in world.run("fleet", fleet(world, first | {"spec": "Other words."}), code=1).stderr


@pytest.mark.parametrize("folder", ["src/New.Core/", "src/Old.Core"])
def test_a_folder_with_a_dot_in_its_name_overlaps_what_is_below_it(world, folder):
    (world.repo / "src/Old.Core").mkdir()
    file = fleet(world, member("a", footprint=[folder]), member("b", footprint=["src/**/*.cs"]))
    assert "footprint-overlap" in world.run("fleet", file, code=1).stderr


def test_the_wait_goes_on_when_one_is_closed_while_another_launches(world):
    world.config(setup=f'[ "$DISPATCH_ID" = builder-a ] || until [ -e {world.root}/go ]; do sleep 0.05; done')
    process = world.spawn("fleet", fleet(world, member("a"), member("b")), "--wait")
    process.stderr.readline()
    world.run("wait", "builder-a")
    world.run("close", "builder-a")
    (world.root / "go").touch()
    assert (process.communicate()[0].count("done"), process.returncode) == (2, 0)
