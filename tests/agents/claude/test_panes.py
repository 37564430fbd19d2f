"""Claude Code's composer, dialogs and renderers."""

import json
import os
import shlex
import signal

import pytest
from rig.model import Shell
from rig.steps import refused, shell_pane
from rig.world import until

ID = "builder-t-1"


def agent_pid(world):
    return json.loads(next(world.home.glob(".claude/sessions/*.json")).read_text())["pid"]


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
