"""The arguments and settings with which Claude Code is started."""

import json

import pytest

from dispatcher.model.errors import BadInput
from dispatcher.runtimes.claude import policy
from dispatcher.runtimes.claude.input import INPUT
from dispatcher.runtimes.claude.launch import LAUNCHER
from dispatcher.runtimes.values import Launch


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "config"))
    return lambda *args: LAUNCHER.command(Launch(tmp_path, tmp_path, ["fence", "a b"], args=args))


def test_a_roles_own_settings_are_kept_beside_ours(command, tmp_path):
    theirs = {"hooks": {"PreToolUse": [{"matcher": "Bash"}]}, "permissions": {"deny": ["WebFetch"]}}
    assert command(f"--settings={json.dumps(theirs)}").args.count("--settings") == 1
    settings = json.loads((tmp_path / "settings.json").read_text())
    fence = {"hooks": [{"type": "command", "command": "fence 'a b'"}]}
    assert settings["hooks"]["PreToolUse"] == [{"matcher": "Bash"}, fence]
    assert settings["permissions"]["deny"] == ["WebFetch", "EnterWorktree"]


@pytest.mark.parametrize(("folder", "patterns"), [("./docs/plans", ["docs/plans/*.md"]), ("../plans", [])])
def test_plans_in_the_worktree_are_the_agents_own_files(command, folder, patterns):
    assert command("--settings", json.dumps({"plansDirectory": folder})).own_files == patterns


def test_settings_that_are_no_json_object_are_refused(command):
    with pytest.raises(BadInput, match="not a JSON object"):
        command("--settings", "{nope")


@pytest.mark.parametrize(
    "source",
    ["managed/managed-settings.json", "managed/managed-settings.d/10-it.json", "config/remote-settings.json"],
)
def test_a_policy_against_sideloading_is_kept_and_named(command, tmp_path, monkeypatch, source):
    monkeypatch.setattr(policy, "MANAGED_DIR", tmp_path / "managed")
    assert "--plugin-dir" in command().args
    (tmp_path / source).parent.mkdir(parents=True)
    (tmp_path / source).write_text('{"disableSideloadFlags": true}')
    assert "--plugin-dir" not in command().args
    assert "disableSideloadFlags" in INPUT.encode("/flow:implement T-1", None).command_fix
