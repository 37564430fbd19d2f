"""Options and output that are the same on every runtime."""

import json

import pytest
from rig.model import Hold, Say
from rig.world import until


def test_each_dash_c_follows_the_last_and_relative_paths_follow_them(world):
    world.write(world.repo / "src/brief.yaml", world.ticket().read_text())
    world.run("-C", world.root, "-C", "", "-C", "repo/src", "lint", "brief.yaml", cwd=world.home)
    world.run(f"-C{world.repo}", "lint", "src/brief.yaml", cwd=world.home)
    failed = world.run("-C", "nowhere", "status", "--json", code=2)
    assert "cannot change to 'nowhere'" in json.loads(failed.stdout)["error"]
    world.run("-C", code=2)


def test_status_fits_a_terminal_and_is_not_cut_in_a_pipe(world, live, terminal):
    reply = "漢字" * 30
    world.model.script(Say(reply))
    world.run("say", live, "Next.", "--wait")
    screen = terminal("dispatch-ticket", "status", columns=61)
    until(lambda: "exit 0" in screen(), explain=screen)
    _headings, row, _exit = screen().strip().split("\n")
    assert "漢" in row and row.endswith("…")
    assert reply in world.run("status", env={"COLUMNS": "61"}).stdout


def test_each_reader_has_its_own_place_even_with_the_name_of_one_of_ours(world, live):
    def changed(*options, code):
        world.run("wait", live, "--changed", "--timeout", 0, *options, code=code)

    changed(code=7)  # `send --wait` has reported it.
    for name in ("wait", "notify", "verify"):
        changed("--as", name, code=0)
        changed("--as", name, code=7)
    changed("--as", "", code=2)
    world.run("say", live, "Next.")
    world.run("wait", live, "--changed", "--as", "wait")
    changed(code=0)


def test_timeout_limits_the_wait_of_each_command_that_types(world, pane):
    def times_out(*command):
        world.model.script(hold := Hold())
        found = world.json(*command, "--wait", "--timeout", 0.1, code=7)
        assert (found["state"], found["timed_out"]) == ("working", True)
        hold.release()
        world.run("wait", found["id"])

    send = ("send", world.brief(), "--pane", pane)
    assert "--wait" in world.run(*send, "--timeout", 1, code=2).stderr
    assert world.markers() == []
    times_out(*send)
    times_out("say", "builder-t-1", "Next.")
    world.run("say", "builder-t-1", "Last.", "--no-submit", code=4)
    times_out("resubmit", "builder-t-1")


def test_a_roles_commands_are_bare_slash_commands(world):
    world.role("builder", commands=["simplify"])
    assert "not a bare slash command" in world.run("lint", world.ticket(), code=2).stderr


@pytest.mark.slow
def test_a_huge_reply_is_cut_and_names_the_transcript_that_has_all_of_it(world, live):
    reply = f"First. {'word ' * 500_000}Last."
    world.model.script(Say(reply))
    cut = world.json("say", live, "Next.", "--wait")["reply"]
    (transcript,) = world.home.glob(".claude/projects/*/*.jsonl")
    assert cut.startswith("First.") and cut.endswith("Last.") and len(cut) < 210_000
    assert f"All of it is in {transcript}," in cut
