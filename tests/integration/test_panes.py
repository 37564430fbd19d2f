import json
import os
import shlex
import signal

import pytest
from rig.model import Shell
from rig.world import World, until

ID = "builder-t-1"


def refused(world, pane, brief=None, code=3):
    error = world.run("send", brief or world.brief(), "--pane", pane, code=code).stderr
    assert (world.markers(), world.model.requests) == ([], [])
    return error


def shell_pane(world, folder=None):
    pane = world.window(["env", "PS1=prompt> ", "bash", "--norc"], folder or world.worktree())
    world.see(pane, "prompt>")
    return pane


def agent_pid(world):
    return json.loads(next(world.home.glob(".claude/sessions/*.json")).read_text())["pid"]


def test_copy_mode_is_left(world, pane):
    world.tmux("copy-mode", "-t", pane)
    assert world.json("send", world.brief(), "--pane", pane, "--wait")["state"] == "done"
    assert world.model.copies("Dispatch-Id") == 1


@pytest.mark.parametrize("colour", [{}, {"NO_COLOR": "1"}])
def test_a_draft_is_kept_even_with_the_cursor_at_its_start(world, colour):
    world.env |= colour
    pane = world.start_agent()
    world.type(pane, "my own words")
    world.press(pane, "Home")
    until(lambda: world.tmux("display", "-p", "-t", pane, "#{cursor_x}") == "2")
    assert "draft" in refused(world, pane)
    assert "my own words" in world.screen(pane)


@pytest.mark.parametrize("width", [120, 34])
def test_nothing_is_typed_at_a_permission_dialog(world, pane, width):
    world.tmux("resize-window", "-t", pane, "-x", str(width), "-y", "30")
    world.model.script(Shell("touch approved", ask=True))
    world.type(pane, "go")
    world.press(pane, "Enter")
    world.see(pane, "1. Yes")
    assert "permission" in world.run("send", world.brief(), "--pane", pane, code=3).stderr
    assert "1. Yes" in world.screen(pane)
    assert not (world.worktree() / "approved").exists()


def test_nothing_is_typed_at_a_trust_dialog(world):
    world.agent.trust(world)
    pane = world.window(world.agent.by_hand(world), world.worktree())
    world.see(pane, "Trust this")
    assert "trust" in refused(world, pane)
    assert "Trust this" in world.screen(pane)


def test_a_dialog_just_after_start_is_never_answered(world):
    settings = world.write(
        world.home / ".claude/settings.json", '{"permissions": {"defaultMode": "default"}}'
    )
    world.role("builder", args=[])
    sent = world.json("send", world.ticket(), code=4)
    assert "auto mode" in sent["detail"]
    assert json.loads(settings.read_text()) == {"permissions": {"defaultMode": "default"}}
    world.see(sent["pane"], "esc to decline")
    world.press_until(sent["pane"], "Escape", world.agent.is_ready)
    assert world.json("resubmit", ID, "--wait", "--when-ready", 10)["state"] == "done"
    assert world.model.copies("Dispatch-Id") == 1


def test_a_shell_gets_no_line_of_the_brief(world):
    pane = shell_pane(world)
    assert "no known agent" in refused(world, pane)
    assert world.screen(pane).strip() == "prompt>"


def test_an_agent_under_a_shell_takes_turns_only_in_the_foreground(world):
    pane = shell_pane(world)
    world.press(pane, shlex.join(world.agent.by_hand(world)), "Enter")
    world.await_agent(pane)
    world.run("send", world.brief(), "--pane", pane, "--wait")
    pid = agent_pid(world)
    os.kill(pid, signal.SIGSTOP)
    world.see(pane, "Stopped")
    assert "fg" in world.run("say", ID, "touch leaked", code=3).stderr
    os.kill(pid, signal.SIGKILL)
    world.await_state(ID, "gone")
    world.run("say", ID, "touch leaked", code=5)
    assert "leaked" not in world.screen(pane)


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


def test_vim_mode_extended_keys_base_index_and_synchronised_panes(world):
    options = ("base-index 1", "pane-base-index 1", "extended-keys on", "default-size 160x50")
    world.write(world.home / ".tmux.conf", "".join(f"set -g {option}\n" for option in options))
    state = world.home / ".claude.json"
    state.write_text(json.dumps(json.loads(state.read_text()) | {"editorMode": "vim"}))
    pane = world.start_agent()
    world.press(pane, "Escape")
    until(lambda: "INSERT" not in world.screen(pane))
    other = world.tmux("split-window", "-d", "-P", "-F", "#{pane_id}", "-t", pane, "cat")
    world.tmux("set", "-w", "-t", pane, "synchronize-panes", "on")
    assert world.json("send", world.brief(), "--pane", "hand:1.1", "--wait")["state"] == "done"
    assert world.json("say", ID, "dd and more", "--wait")["state"] == "done"
    assert "dd and more" in world.model.requests[-1].text
    assert world.tmux("display", "-p", "-t", other, "#{cursor_x},#{cursor_y}") == "0,0"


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
    with World(repo_name="a b'c\"d #{e} #(touch f) $g; ü日本") as world:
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


def test_a_short_pane_takes_a_brief_and_a_short_line_and_refuses_what_it_would_mangle(world, pane):
    world.tmux("resize-window", "-t", pane, "-x", "80", "-y", "9")
    world.run("send", world.brief(), "--pane", pane, "--wait", "--when-ready", 5)
    world.run("say", ID, "a short line", "--wait")
    for text in ("two\nlines", "long " * 200):
        assert "rows" in world.run("say", ID, text, code=3).stderr


def test_a_tall_follow_up_in_the_classic_renderer(world):
    world.agent.settings(world, tui="default")
    world.run("send", world.ticket(), "--wait")
    text = "\n".join(f"line {number}" for number in range(200))
    world.run("say", ID, text, "--wait")
    assert text in world.model.requests[-1].text
