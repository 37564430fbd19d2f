from rig.agents import SCRIPTED
from rig.steps import refused, shell_pane
from rig.world import World, until

ID = "builder-t-1"


def test_copy_mode_is_left(world, pane):
    world.tmux("copy-mode", "-t", pane)
    assert world.json("send", world.brief(), "--pane", pane, "--wait")["state"] == "done"
    assert world.model.copies("Dispatch-Id") == 1


def test_a_shell_gets_no_line_of_the_brief(world):
    pane = shell_pane(world)
    assert "no known agent" in refused(world, pane)
    assert world.screen(pane).strip() == "prompt>"


def test_a_name_must_fit_exactly_one_agent_pane(world):
    first, second = world.start_agent("t-12"), world.start_agent("t-13")
    assert first in refused(world, "t-1", code=2)
    several = refused(world, "hand", code=2)
    assert first in several
    assert second in several
    world.tmux("split-window", "-d", "-t", first, "cat")
    assert world.json("send", world.brief("T-12"), "--pane", "hand:t-12")["pane"] == first


def test_a_strangers_pane_with_the_same_id_is_left_alone(world):
    sent = world.json("send", world.ticket(), "--wait")
    world.kill_tmux()
    assert shell_pane(world, world.repo) == sent["pane"]
    world.await_state(ID, "gone")
    world.run("say", ID, "hello", code=5)
    assert world.json("peek", ID)["screen"] == ""
    world.run("close", ID)
    assert world.screen(sent["pane"]).strip() == "prompt>"


def test_the_agent_must_be_in_the_briefs_worktree(world, pane):
    world.worktree("t-2")
    assert "worktree" in refused(world, pane, world.brief("T-2"))


def test_the_main_checkout_needs_the_role_solo(world):
    pane = world.start_agent(cwd=world.repo)
    assert "solo" in refused(world, pane, world.ticket(), code=1)
    assert world.json("send", world.ticket(role="solo"), "--pane", pane, "--wait")["branch"] == "main"


def test_when_ready_holds_the_text_until_the_draft_is_gone(world, pane):
    world.type(pane, "mine")
    sender = world.spawn("send", world.brief(), "--pane", pane, "--when-ready", 60, "--wait")
    until(world.markers)
    world.press(pane, "C-u")
    assert sender.wait(60) == 0
    assert "mine/" not in world.model.requests[0].text


def test_odd_paths_stay_text():
    with World(SCRIPTED, repo_name="a b'c\"d #{e} #(touch f) $g; ü日本") as world:
        for _ in range(2):
            done = world.json("send", world.ticket(workspace="x.y: #(touch z);"), "--wait")
            assert (done["state"], done["fenced"]) == ("done", True)
            assert world.git("status", "--porcelain") == ""
            world.run("close", ID)
            assert world.panes() == []


def test_socket_option_names_the_server(world):
    socket = world.root / "own.sock"
    sent = world.json("send", world.ticket(), "--socket", socket, "--wait")
    assert str(socket) in sent["attach"]
    assert not world.tmux_runs()
    world.run("say", ID, "more", "--wait", cwd=sent["worktree"] + "/src")
    world.run("close", ID, cwd=sent["worktree"])
