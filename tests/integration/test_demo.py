import json
import signal

import pytest
from rig.world import until

from dispatcher.commands import demo
from dispatcher.demo.exercise import COMMITS
from dispatcher.demo.playground import playground
from dispatcher.model.errors import TurnFailed

ID = "builder-t-1"


@pytest.fixture
def temp(world):
    """The caller's temporary folder, on a machine with no Node and no agent."""
    (world.bin / "claude").unlink()
    (folder := world.root / "tmp").mkdir()
    world.env["TMPDIR"] = str(folder)
    return folder


def test_demo_shows_each_command_and_leaves_nothing(world, temp):
    shown = world.run("demo", cwd=world.home).stdout
    assert "has no model" in shown
    commands = [line.split()[2] for line in shown.splitlines() if "$ dispatch-ticket " in line]
    assert [verb for verb in commands if verb in ("send", "check", "resubmit", "say", "land", "run")] == [
        *("send", "send", "check"),
        *("send", "resubmit", "resubmit", "say", "land", "run"),
    ]
    assert "builder-t-1: done (turn 2" in shown
    assert "builder-t-1: landed as" in shown
    assert shown.index("builder-t-3: landed as") < shown.index("builder-t-4: starting")
    assert "'mian' is not a commit" in shown
    assert (list(temp.iterdir()), world.processes(), world.tmux_runs()) == ([], [], False)


@pytest.mark.slow
def test_demo_is_deaf_to_the_callers_tmux_git_and_locale(world, temp):
    pane = world.window(["cat"], world.repo)
    hooks = world.write(world.home / "hooks/pre-commit", "#!/bin/sh\nexit 1\n")
    hooks.chmod(0o755)
    world.write(world.home / ".gitconfig", f"[commit]\ngpgsign = true\n[core]\nhooksPath = {hooks.parent}\n")
    world.write(world.home / ".config/git/ignore", "*\n")
    world.write(world.home / ".tmux.conf", "set -g destroy-unattached on\n")
    inside = world.tmux("display-message", "-p", "#{socket_path},#{pid},0")
    env = {"TMUX": inside, "TMUX_PANE": pane, "GIT_DIR": str(world.repo / ".git"), "LC_ALL": "C"}
    (deep := temp / ("long" * 30)).mkdir()
    result = world.json("demo", env=env | {"TMPDIR": str(deep), "CLAUDECODE": "1", "PYTHONSAFEPATH": "1"})
    assert result["ok"]
    assert [step["exit_code"] for step in result["steps"] if " send " in step["command"]] == [1, 0, 4]
    assert (world.panes(), world.screen(pane).strip()) == ([pane], "")
    assert (world.git("branch", "--format=%(refname:short)"), world.state.exists()) == ("main", False)


@pytest.mark.slow
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupted_demo_cleans_up(world, temp, ending):
    running = world.spawn("demo")
    # By now it has a server, two agents and a watcher.
    next(line for line in running.stdout if "[exit 4]" in line)
    running.send_signal(ending)
    _, err = running.communicate()
    assert (running.returncode, "Traceback" in err) == (130, False)
    assert (list(temp.iterdir()), world.processes()) == ([], [])


def test_demo_without_tmux_says_so(world, temp):
    (world.bin / "tmux").rename(aside := world.root / "tmux")
    result = world.run("demo", "--json", env={"PATH": str(world.bin)}, code=2)
    aside.rename(world.bin / "tmux")
    assert "tmux is not installed" in json.loads(result.stdout)["error"]


def test_demo_notices_a_command_that_goes_wrong():
    with playground() as place:
        place.run("git", "branch", "t-1")
        with pytest.raises(TurnFailed, match="`git branch` printed 't-1'"):
            list(demo.play(place))
    assert not place.root.exists()


def test_practice_agent_changes_nothing_outside_the_demo(world):
    brief = world.ticket(spec=COMMITS[0].cue)
    sent = world.json("send", brief, "--runtime", "practice", "--wait")
    assert (sent["commits"], sent["dirty"]) == (0, False)


@pytest.mark.slow
def test_practice_agent_goes_through_the_real_delivery(world):
    pane = world.json("send", world.ticket(), "--runtime", "practice", "--wait")["pane"]
    world.type(pane, "half")
    assert "draft" in world.run("say", ID, "not now", code=3).stderr
    world.press(pane, "C-u")
    text = "日本語 é\n" * 9000 + "the end"
    world.run("say", ID, "--file", "-", "--no-submit", "--when-ready", 10, stdin=text, code=4)
    world.press(pane, "C-u")
    until(lambda: "pasted]" not in world.screen(pane))
    assert "prompt 2 " in world.json("resubmit", ID, "--wait")["reply"]
    (record,) = world.state.glob("panes/*/record.jsonl")
    assert json.loads(record.read_text().splitlines()[2]) == {"prompt": text}
    world.press(pane, "C-d")
    world.await_state(ID, "gone")
    assert "practice" not in [check["name"] for check in world.json("doctor", code=None)["checks"]]
