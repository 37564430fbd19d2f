"""`attach`, with real tmux clients. A pane of a second private server stands for the user's terminal."""

import pytest
from rig.model import Hold
from rig.steps import ask, question
from rig.world import until


def shown_panes(world):
    return world.tmux("list-clients", "-F", "#{pane_id}").split()


@pytest.mark.parametrize("wrapper", [("env", "-u", "TMUX"), ()], ids=["outside", "in another server"])
def test_attach_shows_the_pane_until_the_user_detaches(world, pane, live, terminal, wrapper):
    world.tmux("split-window", "-t", pane, "cat")
    world.tmux("new-window", "-t", "hand:", "cat")
    screen = terminal(*wrapper, "dispatch-ticket", "attach", live)
    until(lambda: shown_panes(world) == [pane], explain=screen)
    world.tmux("detach-client", "-s", "hand")
    until(lambda: "exit 0" in screen(), explain=screen)


def test_attach_inside_the_same_server_switches_the_client(world, pane, live, terminal):
    shell = world.tmux("new-session", "-d", "-s", "mine", "-P", "-F", "#{pane_id}", "bash --norc")
    terminal("env", "-u", "TMUX", "tmux", "attach", "-t", "mine")
    until(lambda: shown_panes(world) == [shell])
    world.press(shell, "dispatch-ticket attach", "Enter")
    until(lambda: shown_panes(world) == [pane], explain=lambda: world.screen(shell))


def test_attach_says_why_it_cannot(world, pane, live):
    assert "needs a terminal" in world.run("attach", live, code=2).stderr
    world.tmux("kill-pane", "-t", pane)
    assert f"resume {live}" in world.run("attach", live, code=5).stderr
    assert "no dispatch is waiting" in world.run("attach", code=2).stderr


@pytest.mark.slow
def test_with_no_id_the_oldest_question_comes_before_a_newer_one_and_before_done(world):
    holds = {number: Hold(ask(question("Sure?"))) for number in (2, 3)}
    for number, hold in holds.items():
        world.model.script(hold, when=f"Id: builder-t-{number}")
        world.run("send", world.ticket(f"T-{number}"))
    world.run("attach", "--json", code=2)
    world.run("send", world.ticket("T-1"), "--wait")
    assert world.json("attach")["id"] == "builder-t-1"
    for number in (3, 2):
        holds[number].release()
        world.run("wait", f"builder-t-{number}", code=6)
    assert world.json("attach")["id"] == "builder-t-3"
