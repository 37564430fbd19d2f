"""The arguments and files with which Codex is started."""

import subprocess
import tomllib

import pytest

from dispatcher.runtimes.codex.launch import LAUNCHER
from dispatcher.runtimes.codex.settings import in_arguments
from dispatcher.runtimes.options import values_of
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
    assert bool(LAUNCHER.sandbox_obstacle(args, allow_commits=False, in_main_checkout=False)) is is_cautioned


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


def test_the_skills_are_offered_beside_a_projects_folder_of_the_same_name(worktree):
    theirs = worktree / ".agents/skills/dispatch-ticket"
    theirs.mkdir(parents=True)
    (theirs / ".gitignore").write_text("theirs")
    link, _ = command(worktree).placed
    assert (link / "implement/SKILL.md").exists()
    assert (theirs / ".gitignore").read_text() == "theirs"


@pytest.fixture
def linked(worktree):
    """A worktree of the repository at `worktree`."""
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for args in ("init -q", "commit -q --allow-empty -m Start", "worktree add -q ../linked"):
        subprocess.run(["git", *author, *args.split()], cwd=worktree, check=True)
    return worktree.parent / "linked"


def arguments_for_commits(folder, *args):
    return LAUNCHER.command(Launch(folder, folder.parent, ["fence"], args=args, allow_commits=True)).args


def opened(args):
    return in_arguments(args).get("sandbox_workspace_write.writable_roots", []) + values_of(args, "--add-dir")


@pytest.mark.parametrize("args", [[], ["--sandbox", "workspace-write"]])
def test_allow_commits_opens_four_git_folders(worktree, linked, args):
    names = ["objects", "refs/heads", "logs/refs/heads", "worktrees/linked"]
    assert opened(arguments_for_commits(linked, *args)) == [str(worktree / ".git" / name) for name in names]


def test_the_users_own_writable_folders_stay_open(tmp_path, linked):
    (tmp_path / ".codex/config.toml").write_text('sandbox_workspace_write.writable_roots = ["/cache"]')
    assert "/cache" in opened(arguments_for_commits(linked))


def test_no_folder_is_opened_unasked(linked):
    assert opened(command(linked).args) == []


def test_the_main_checkouts_git_folder_is_never_opened(worktree, linked):
    assert opened(arguments_for_commits(worktree)) == []


def test_a_read_only_sandbox_stays_so_and_draws_a_caution(linked):
    assert opened(arguments_for_commits(linked, "-s", "read-only")) == []
    caution = LAUNCHER.sandbox_obstacle(["-s", "read-only"], allow_commits=True, in_main_checkout=False)
    assert "read-only" in caution


def test_the_advice_on_git_follows_the_users_own_instructions(tmp_path, linked):
    (tmp_path / ".codex/config.toml").write_text('developer_instructions = "Be brief."')
    instructions = in_arguments(arguments_for_commits(linked))["developer_instructions"]
    assert instructions.startswith("Be brief.\n\nYour sandbox")
