"""What a new worktree gets of the main checkout, and how that is kept out of git."""

import os
import shutil
from pathlib import Path

import pytest
from rig.site import ID, Site, write

from dispatcher import BadInput, Refused
from dispatcher.lifecycle import placed, prepare
from dispatcher.project import Project
from dispatcher.store.markers import Marker
from dispatcher.workspace import snapshots
from dispatcher.workspace.status import read_status

SECRET = "hunter2"


@pytest.fixture
def site(tmp_path, monkeypatch):
    return Site(tmp_path, monkeypatch)


def put(site, *paths):
    for path in paths:
        write(site.main / path, SECRET)


def copied(site):
    return set(site.sh("git ls-files --others").splitlines())


def fill(site):
    marker = Marker(ID, "token", str(site.worktree))
    return prepare.fill(Project.load(site.main), marker, site.git("rev-parse main"))


def test_fill_stores_no_marker(site):
    assert fill(site) == prepare.Prepared(site.git("rev-parse main"))
    assert not list(site.state.glob("markers/*"))


def test_a_worktree_with_a_copy_is_not_untouched(site):
    put(site, "CLAUDE.md")
    assert fill(site).untouched_commit is None


@pytest.mark.parametrize("rule", ["", "*"])
def test_the_agents_files_come_along_without_their_worktrees_and_caches(site, rule):
    wanted = {"CLAUDE.md", "src/AGENTS.md", ".mcp.json", ".claude/settings.json", ".codex/config.toml"}
    wanted |= {".gemini/commands/a.toml", "opencode.json", ".claude/skills/cache/SKILL.md"}
    put(
        site, *wanted, ".claude/worktrees/a/b", ".opencode/node_modules/a", "node_modules/a/CLAUDE.md", ".env"
    )
    write(site.main / ".git/info/exclude", rule)
    site.dispatch()
    assert copied(site) == wanted


def test_a_tracked_instruction_is_as_the_commit_has_it(site):
    write(site.main / "CLAUDE.md", "committed")
    site.git("add . && git commit -qm Rules")
    put(site, "CLAUDE.md", "AGENTS.md")
    site.git("add .")
    site.dispatch()
    assert site.sh("git status --short") == ""


def test_what_was_placed_for_an_agent_in_the_main_checkout_stays_there(site):
    put(site, ".gemini/settings.json", ".gemini/own.md")
    (site.state / "panes/solo").mkdir(parents=True)
    placed.note(site.state / "panes/solo", site.main, [site.main / ".gemini/settings.json"])
    site.dispatch()
    assert copied(site) == {".gemini/own.md"}


def test_a_link_becomes_a_file(site):
    write(site.root / "dotfiles/settings.json", "{}")
    (site.root / "dotfiles/again").symlink_to(".")
    (site.main / ".claude").symlink_to(site.root / "dotfiles")
    site.dispatch()
    assert copied(site) == {".claude/settings.json"}


def test_nothing_is_written_through_a_committed_link(site):
    (site.root / "elsewhere").mkdir()
    site.sh(f"ln -s {site.root}/elsewhere .claude && git add . && git commit -qm Link", site.main)
    site.git("rm -q .claude")
    put(site, ".claude/settings.json")
    site.dispatch()
    assert os.listdir(site.root / "elsewhere") == []


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [
        (".env", {".env", "src/.env", "new/.env"}),
        (".env\n!src/.env\n# lib/", {".env", "new/.env"}),
        ("/.env\r\nuntracked.txt\r\n", {".env"}),
        ("lib/", {"lib/a.pem", "lib/deep/b.pem"}),
        ("lib/deep/*.pem", {"lib/deep/b.pem"}),
        ("**/lib/a.pem", {"lib/a.pem"}),
        ("*.pem", set()),
    ],
)
def test_worktreeinclude_lists_ignored_files(site, patterns, expected):
    put(site, ".env", "src/.env", "new/.env", "new/other", "untracked.txt", "node_modules/a/.env")
    put(site, "lib/a.pem", "lib/deep/b.pem")
    write(site.main / ".worktreeinclude", patterns)
    site.dispatch()
    assert copied(site) == expected


def test_setup_finds_the_copies_with_their_modes(site):
    write(site.main / "tool", "#!/bin/sh\ntouch ran\n").chmod(0o700)
    site.dispatch("./tool", inputs=("tool",))
    assert (site.worktree / "ran").exists()
    assert (site.worktree / "tool").stat().st_mode & 0o777 == 0o700


def test_hooks_in_an_ignored_folder_run(site):
    write(site.main / ".husky/_/.gitignore", "*")
    write(site.main / ".husky/_/pre-commit", '#!/bin/sh\nsh "$(dirname "$0")/../pre-commit"\n').chmod(0o755)
    write(site.main / ".husky/pre-commit", "touch hooked\n")
    site.git("config core.hooksPath .husky/_")
    site.dispatch()
    site.sh("git commit -q --allow-empty -m Work")
    assert (site.worktree / "hooked").exists()


def test_hooks_that_a_worktree_cannot_reach_draw_a_warning(site):
    site.git("config core.hooksPath .git/hooks")
    (warning,) = fill(site).warnings
    assert "core.hooksPath" in warning


def test_post_checkout_hooks_run_as_for_git_worktree_add(site):
    write(site.main / ".git/hooks/post-checkout", '#!/bin/sh\necho file "$@" >> hooked\n').chmod(0o755)
    site.git("config hook.note.event post-checkout")
    site.git("config hook.note.command 'echo config >> hooked'")
    site.git("worktree add -q --detach ../by-git")
    site.dispatch()
    assert site.sh("cat hooked") == site.sh("cat hooked", site.root / "by-git")


def test_an_unlocked_git_crypt_repository_is_unlocked_in_the_worktree(site):
    write(site.main / ".gitattributes", "key.txt filter=git-crypt diff=git-crypt\n")
    put(site, "key.txt")
    site.git("crypt init && git add . && git commit -qm Key")
    site.dispatch()
    assert site.sh("cat key.txt") == SECRET
    assert site.close().lines() == []


def test_submodules_come_from_the_main_checkout_with_its_remote(site):
    site.add_submodule()
    inner = "git init -q ../inner && git -C ../inner commit -q --allow-empty -m Inner"
    site.sh(f"{inner} && git submodule -q add ../inner && git commit -qm Nest", site.root / "library")
    site.git(
        "submodule -q update --remote && git commit -qam Bump && git submodule -q update --init --recursive"
    )
    shutil.rmtree(site.root / "library")
    shutil.rmtree(site.root / "inner")
    write(site.root / ".gitconfig", "")
    config = (site.main / ".git/config").read_text()
    site.dispatch()
    assert site.sh("git -C vendor/dep/inner log --format=%s") == "Inner"
    assert site.sh("git -C vendor/dep remote get-url origin") == str(site.root / "library")
    assert (site.main / ".git/config").read_text() == config
    assert site.close().lines() == []


def test_a_submodule_that_the_main_checkout_lacks_stays_empty(site):
    site.add_submodule()
    site.git("submodule -q deinit --all")
    assert fill(site).warnings == []
    assert os.listdir(site.worktree / "vendor/dep") == []


def test_a_submodule_whose_commit_was_never_fetched_draws_a_warning(site):
    site.add_submodule()
    newer = site.sh("git commit -q --allow-empty -m Newer && git rev-parse HEAD", site.root / "library")
    site.git(f"update-index --cacheinfo 160000,{newer},vendor/dep && git commit -qm Bump")
    (warning,) = fill(site).warnings
    assert "vendor/dep is empty" in warning
    assert site.sh("git submodule -q update --init && git -C vendor/dep rev-parse HEAD") == newer


@pytest.mark.parametrize("path", ["plan.md", "README.md", "notes/plan.md", "vendor/dep/plan.md"])
@pytest.mark.parametrize("then", ["true", "git add -A", "echo edit >> {}", "echo edit >> {}; git add -A"])
def test_no_copy_gets_into_git_and_only_an_edited_one_is_set_aside(site, path, then):
    if path.startswith("vendor"):
        site.add_submodule()
    put(site, path)
    site.dispatch(inputs=(path,))
    site.sh(f"echo work > src/new.py; {then.format(path)}")
    snapshots.keep(site.main, snapshots.take(site.worktree, read_status(site.worktree)), "other", "1")
    rescue = site.close(force=True)
    assert site.git(f"show {rescue.refs[0]}:src/new.py") == "work"
    assert SECRET not in site.bytes_under_refs()
    assert rescue.set_aside == ([path] if "edit" in then else [])


def test_copies_need_no_saving_after_a_failed_setup(site):
    put(site, "CLAUDE.md", "notes/plan.md")
    with pytest.raises(BadInput):
        site.dispatch("false", inputs=("notes",))
    assert site.roll_back() == []
    assert not list(site.state.glob("set-aside/*"))


def test_an_input_never_replaces_uncommitted_work(site):
    site.dispatch()
    put(site, "README.md")
    write(site.worktree / "README.md", "precious")
    with pytest.raises(Refused, match="no commit holds"):
        site.dispatch(inputs=("README.md",))
    assert site.sh("cat README.md") == "precious"


def test_the_default_root_goes_with_its_last_worktree(site):
    root = Project.load(site.main).config.worktree_root
    site.worktree = root / ID
    site.dispatch()
    site.close()
    assert root == site.root / "repo.worktrees"
    assert not root.exists()


def test_a_root_that_the_user_chose_stays(site):
    site.dispatch()
    site.close()
    assert site.worktree.parent.is_dir()


def test_the_root_is_in_the_data_folder_if_none_can_be_made_beside_the_checkout(site, monkeypatch):
    access = os.access  # No mode stops root, who may be running the tests.
    monkeypatch.setattr(os, "access", lambda path, mode: Path(path) != site.root and access(path, mode))
    root = Project.load(site.main).config.worktree_root
    site.worktree = root / ID
    site.dispatch()
    site.close()
    assert root.parent == site.root / ".local/share/dispatch-ticket/worktrees"
    assert os.listdir(root.parent) == []
