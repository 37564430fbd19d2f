"""The arguments and files with which Codex is started."""

import tomllib

import pytest

from dispatcher.runtimes.codex.launch import LAUNCHER
from dispatcher.runtimes.codex.options import values_of
from dispatcher.runtimes.values import Launch


@pytest.fixture(autouse=True)
def worktree(tmp_path, monkeypatch):
    worktree = tmp_path / "worktree"
    (worktree / ".git").mkdir(parents=True)
    (tmp_path / ".codex").mkdir()
    monkeypatch.chdir(worktree)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("CODEX_HOME", raising=False)
    return worktree


def command(worktree, *args):
    return LAUNCHER.command(Launch(worktree, worktree.parent, ["fence", "a b"], args=args))


@pytest.mark.parametrize(
    ("configured", "args", "is_cautioned"),
    [
        ("", [], True),
        ("", ["--yolo"], False),
        ("", ["-sdanger-full-access"], False),
        ("", ["--sandbox=danger-full-access", "-s", "read-only"], True),
        ('sandbox_mode = "danger-full-access"', [], False),
        ('sandbox_mode = "danger-full-access"', ["-c", "sandbox_mode=read-only"], True),
        ("this is no TOML", [], True),
    ],
)
def test_the_caution_follows_the_sandbox_that_is_in_effect(tmp_path, configured, args, is_cautioned):
    (tmp_path / ".codex/config.toml").write_text(configured)
    assert bool(LAUNCHER.cautions(args)) is is_cautioned


def test_the_fence_follows_the_roles_hook_and_alone_is_trusted(worktree):
    args = command(worktree, "-c", 'hooks.PreToolUse=[{hooks=[{command="theirs"}]}]').args
    _, *ours = values_of(args, "--config", "-c")
    hooks = tomllib.loads("\n".join(ours))["hooks"]
    assert [group["hooks"][0]["command"] for group in hooks["PreToolUse"]] == ["theirs", "fence 'a b'"]
    assert list(hooks["state"]) == [
        "/<session-flags>/config.toml:session_start:0:0",
        "/<session-flags>/config.toml:pre_tool_use:1:0",
    ]


def test_a_second_launch_offers_the_skills_again(worktree):
    command(worktree)
    link, _ = command(worktree).placed
    assert (link / "implement/SKILL.md").exists()
