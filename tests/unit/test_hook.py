"""The hook, run as an agent runs it, on a marker and a config as the first release wrote them."""

import json
import os
import subprocess
import sys

import pytest
from rig.world import CHECKOUT

from dispatcher.hooks import entry, moves, programs
from dispatcher.hooks.inputs import HAS_RUN_FILE, ToolCall

OLD_WATCHER = [sys.executable, "-P", "-m", "dispatcher.turns.watcher"]


class OldPane:
    def __init__(self, root):
        self.root = root
        self.main = root / "repo"
        self.worktree = self.main / ".dispatch/worktrees/builder-t-1"
        self.state = self.main / ".git/dispatch-ticket"
        self.folder = self.state / "panes/af8c5d11911c1def"
        self.marker = self.state / "markers/builder-t-1.json"
        self.env = {"HOME": str(root), "PATH": os.environ["PATH"]}
        for folder in (self.worktree, self.folder, self.marker.parent):
            folder.mkdir(parents=True)
        subprocess.run(["git", "init", "-q", self.worktree], env=self.env, check=True)
        self.write_marker()
        self.write_config()

    def write_marker(self, **changes):
        stored = (CHECKOUT / "tests/stored/1/builder-t-1.json").read_text()
        self.marker.write_text(json.dumps(json.loads(stored.replace("@ROOT@", str(self.root))) | changes))

    def write_config(self, **changes):
        config = {
            "marker": str(self.marker),
            "token": "d77b841de0618d1b",
            "turn": 1,
            "main": str(self.main),
            "common_dir": str(self.main / ".git"),
            "edit_tools": {"Write": ["file_path", None]},
            "catch_up": False,
        }
        (self.folder / "post.json").write_text(json.dumps(config | changes))

    def call(self, tool, **tool_input):
        call = json.dumps({"tool_name": tool, "tool_input": tool_input})
        command = entry.command(str(self.folder))
        return subprocess.run(command, input=call, env=self.env, capture_output=True, text=True)

    def write(self, path):
        return self.call("Write", file_path=str(path))


@pytest.fixture
def pane(tmp_path):
    return OldPane(tmp_path.resolve())


@pytest.mark.parametrize("path", ["src/t-1.py", "build/out.txt", "../../../../elsewhere.txt"])
def test_the_footprint_ignored_files_and_other_folders_may_be_edited(pane, path):
    (pane.worktree / ".gitignore").write_text("build/\n")
    assert pane.write(path).returncode == 0


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("other.py", "say builder-t-1 --add-footprint other.py"),
        ("../../../src/t-1.py", "is in the main checkout"),
        ("../../../.git/config", "among git's own files"),
    ],
)
def test_an_edit_elsewhere_in_the_repository_is_denied(pane, path, reason):
    denied = pane.write(path)
    assert denied.returncode == entry.DENY
    assert reason in denied.stderr


def test_a_pane_is_known_to_have_a_fence_from_its_next_tool_call(pane):
    pane.call("Read")
    assert (pane.folder / HAS_RUN_FILE).exists()


def test_the_run_at_start_up_needs_no_config_and_leaves_its_proof(pane):
    (pane.folder / "post.json").unlink()
    assert pane.call("").returncode == 0
    assert (pane.folder / HAS_RUN_FILE).exists()


def test_a_pane_that_outlives_its_dispatch_is_not_fenced(pane):
    pane.marker.unlink()
    assert pane.write("other.py").returncode == 0


def test_the_end_of_a_quota_is_only_for_the_output(pane):
    pane.write_marker(quota=[2, 1, "Pace yourself."], output_path="report.md")
    assert pane.call("Read").returncode == 0
    assert "only for writing" in pane.call("Read").stderr
    assert pane.write("report.md").returncode == 0
    assert "is spent" in pane.write("report.md").stderr


def test_catching_up_runs_todays_watcher_whatever_the_config_names(pane, monkeypatch):
    pane.write_marker(quota=[1, 0, ""])
    pane.call("Read")
    pane.write_config(catch_up=OLD_WATCHER)
    modules = []

    def find_a_new_turn(module, arguments):
        modules.append(module)
        pane.write_config(turn=2)

    monkeypatch.setattr(programs, "run_module", find_a_new_turn)
    assert entry.denial(str(pane.folder), ToolCall(b'{"tool_name": "Read"}')) is None
    assert modules == ["dispatcher.lifecycle.watcher"]


def test_a_move_is_told_once_and_the_old_path_stays_shut(pane):
    former = pane.root / "former"
    moves.note_move(str(pane.folder), str(former), str(pane.worktree))
    assert "has moved" in pane.call("Read").stderr
    assert pane.call("Read").returncode == 0
    assert "has moved" in pane.write(former / "src/t-1.py").stderr


def test_an_unexpected_error_is_logged_and_denies(pane):
    pane.marker.write_text("{")
    denied = pane.write("src/t-1.py")
    assert denied.returncode == entry.DENY
    assert denied.stderr.endswith(f"{pane.state}/errors.log\n")
    assert "JSONDecodeError" in (pane.state / "errors.log").read_text()


def test_it_denies_even_if_no_log_can_be_written(pane):
    pane.marker.write_text("{")
    (pane.state / "errors.log").mkdir()
    (pane.root / ".local").touch()
    assert pane.write("src/t-1.py").returncode == entry.DENY
