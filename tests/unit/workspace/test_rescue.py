"""What `close` and a rollback refuse, save and delete."""

import errno
import itertools
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from rig.site import ID, Site, write
from rig.world import CHECKOUT, COMMAND

from dispatcher import BadInput, Refused, prune
from dispatcher.commands import doctor
from dispatcher.project import Project
from dispatcher.store import audit
from dispatcher.store.markers import Created
from dispatcher.workspace import losses

COMMIT = "git add -A && git commit -q"
NEW_REPOSITORY = f"git init -q && echo precious > file && {COMMIT} -m Inner"


@pytest.fixture
def site(tmp_path, monkeypatch):
    return Site(tmp_path, monkeypatch)


def refusal(site):
    with pytest.raises(Refused) as refused:
        site.close()
    return str(refused.value)


@pytest.mark.parametrize("force", [False, True])
@pytest.mark.parametrize("path", [".env", "notes/plan.md", "src/lib/retry.py"])
def test_an_ignored_file_is_set_aside_and_never_goes_into_git(site, path, force):
    write(site.dispatch() / path, "precious")
    rescue = site.close(force)
    assert rescue.set_aside == [path]
    assert Path(rescue.set_aside_in, path).read_text() == "precious"
    assert os.stat(rescue.set_aside_in).st_mode & 0o077 == 0
    assert path in rescue.lines()[0]
    assert "precious" not in site.git("cat-file --batch --batch-all-objects")
    assert not site.worktree.exists()


def test_caches_and_what_setup_made_are_deleted(site):
    site.add_submodule()
    site.dispatch(
        "git submodule -q update --init; touch .env vendor/dep/.env; git clone -q ../../library lib"
    )
    for path in ("node_modules/a/index.js", "notes/__pycache__/a.pyc", "vendor/dep/.env"):
        write(site.worktree / path, "")
    os.mkfifo(site.worktree / "notes/pipe")
    assert site.close().lines() == []
    assert list(site.worktree.parent.iterdir()) == []
    assert list(site.state.glob("inventories/*")) == []


def test_a_file_of_setup_is_judged_by_its_content(site):
    site.dispatch("echo old > .env; mkdir notes; echo same > notes/a")
    site.sh("touch -r .env ../time; echo new > .env; touch -r ../time .env; echo same > notes/a")
    assert site.close().set_aside == [".env"]


def test_no_inventory_is_taken_if_nothing_ran(site):
    site.dispatch()
    assert not (site.state / "inventories").exists()


@pytest.mark.parametrize("folder", ["notes/clone", "node_modules/patched"])
def test_a_repository_that_is_ignored_or_in_a_cache_is_set_aside_whole(site, folder):
    site.dispatch()
    site.sh(f"mkdir -p {folder} && cd {folder} && {NEW_REPOSITORY}")
    assert site.sh("git show HEAD:file", Path(site.close().set_aside_in, folder)) == "precious"


@pytest.mark.parametrize("then", ["true", "git submodule -q update", "git submodule -q deinit -f --all"])
def test_a_commit_in_a_submodule_is_work_whatever_its_subject(site, then):
    site.add_submodule()
    site.dispatch("git submodule -q update --init")
    site.sh(f"cd vendor/dep && echo precious > a.py && {COMMIT} -m 'Updating header parsing'")
    site.sh(then)
    assert "commits on no branch" in refusal(site)
    site.close(force=True)
    assert "precious" in site.bytes_under_refs()


@pytest.mark.parametrize(
    "rewrite",
    [
        "git commit -q --amend -m Better",
        "git rebase -q main",
        "GIT_EDITOR=true GIT_SEQUENCE_EDITOR='sed -i.bak 2,3s/pick/squash/' git rebase -qi main",
        "! git rebase -q --exec false main && git rebase --abort",
        "git reset -q --hard HEAD~1",
    ],
)
def test_a_rewritten_branch_is_not_refused(site, rewrite):
    site.dispatch()
    site.git("commit -q --allow-empty -m Colleague")
    site.sh(f"for name in a b c; do echo $name > $name && {COMMIT} -m $name; done; {rewrite}")
    site.close()
    assert not site.worktree.exists()


def test_a_commit_that_only_the_log_of_a_deleted_branch_held_is_saved(site):
    site.dispatch()
    site.sh(f"echo precious > file && {COMMIT} -m Work && git reset -q --hard main")
    site.close()
    assert "precious" in site.bytes_under_refs()


def test_refs_of_ours_hold_no_commit(site):
    site.dispatch()
    site.sh("git switch -q --detach && git commit -q --allow-empty -m Stray")
    site.sh("git update-ref refs/dispatch-ticket/snapshots/token/1 HEAD")
    assert "no branch" in refusal(site)


@pytest.mark.parametrize(
    ("obstacle", "named"),
    [
        ("git worktree lock .", "locked"),
        ("git worktree add -q --detach notes/scratch", "holds the worktree"),
        ("git clone -q . ../other && git -C ../other worktree add -q --detach $PWD/notes/b", "holds the"),
    ],
)
def test_a_worktree_that_others_depend_on_is_refused_and_force_leaves_it(site, obstacle, named):
    site.dispatch()
    site.sh(obstacle)
    assert named in refusal(site)
    assert site.close(force=True).left_at == str(site.worktree)
    assert site.sh("git branch --show-current") == "t-1"
    assert not site.is_claimed()


def test_a_mounted_file_system_is_never_emptied(site, monkeypatch):
    file = write(site.dispatch() / "node_modules/shared", "precious")
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: [SimpleNamespace(mountpoint=str(file.parent))])
    assert "mounted" in refusal(site)
    site.close(force=True)
    assert file.exists()


@pytest.mark.parametrize("damage", ["echo junk > .git", "echo junk > $(git rev-parse --git-path index)"])
def test_an_unreadable_worktree_is_refused_and_force_moves_it_out_of_the_way(site, damage):
    write(site.dispatch() / "README.md", "precious")
    site.sh(damage)
    assert "unreadable" in refusal(site)
    assert Path(site.close(force=True).moved_to, "worktree/README.md").read_text() == "precious"
    assert site.dispatch().exists()


def test_a_folder_that_became_a_link_is_saved(site):
    site.dispatch()
    site.sh("mv src code && ln -s code src && echo precious > code/app.py")
    (ref,) = site.close(force=True).refs
    assert site.git(f"show {ref}:code/app.py") == "precious"
    assert site.git(f"show {ref}:src") == "code"


def test_line_ends_are_saved_as_they_are(site):
    write(site.dispatch() / "mixed.txt", "one\r\ntwo\n")
    site.git("config core.autocrlf true && git config core.safecrlf true")
    (ref,) = site.close(force=True).refs
    assert site.git(f"cat-file blob {ref}:mixed.txt") == "one\r\ntwo"


def test_what_a_filter_would_drop_is_set_aside(site):
    write(site.main / ".git/info/attributes", "*.nb filter=strip\n")
    site.git("config filter.strip.clean 'sed /output/d'")
    write(site.dispatch() / "run.nb", "code\noutput\n")
    write(site.worktree / "plain.nb", "code\n")
    site.sh(f"{COMMIT} -m Work")
    assert site.close().set_aside == ["run.nb"]


def test_a_huge_file_is_set_aside_without_a_copy(site):
    huge = write(site.dispatch() / "data.bin", "")
    os.truncate(huge, losses.LARGEST_IN_GIT + 1)
    inode = huge.stat().st_ino
    rescue = site.close(force=True)
    assert Path(rescue.set_aside_in, "data.bin").stat().st_ino == inode
    assert rescue.refs == []


def test_what_is_staged_beside_a_conflict_is_saved(site):
    site.dispatch()
    site.sh(f"echo theirs > README.md && {COMMIT} -m Theirs", site.main)
    site.sh(f"echo ours > README.md && {COMMIT} -m Ours && ! git merge -q main")
    site.sh("echo precious > new && git add new && rm new")
    (ref,) = site.close(force=True).refs
    assert site.git(f"show {ref}^2:new") == "precious"
    assert "<<<<<<<" in site.git(f"show {ref}:README.md")


def test_an_output_that_the_branch_holds_is_not_refused(site):
    write(site.dispatch(output_path="out.md") / "out.md", "findings")
    assert "out.md" in refusal(site)
    site.sh(f"{COMMIT} -m Output")
    assert site.close().lines() == []


def test_a_read_only_folder_does_not_stop_an_ordinary_user(site):
    site.dispatch()
    site.sh("mkdir -p lib/mod && echo precious > lib/mod/a.go && chmod -R a-w lib")
    # Without these capabilities, root is held to a file's mode as any owner is.
    drop = ["setpriv", "--inh-caps=-all", "--bounding-set=-dac_override,-dac_read_search,-fowner"]
    as_user = drop if os.geteuid() == 0 else []
    closed = json.loads(subprocess.check_output([*as_user, COMMAND, "close", ID, "--json"], cwd=site.main))
    assert closed["set_aside"] == ["lib/mod/a.go"]
    assert list(site.worktree.parent.iterdir()) == []


def test_a_killed_close_is_finished_by_the_next(site):
    def killed_at(step):
        argv = [
            sys.executable,
            CHECKOUT / "tests/rig/killed_at.py",
            "SIGKILL",
            str(step),
            "close",
            ID,
            "--force",
        ]
        return b"signalled" in subprocess.run(argv, cwd=site.main, capture_output=True).stderr

    for step in itertools.count(3, 5):
        write(site.dispatch() / ".env", f"ignored <{step}>")
        write(site.worktree / "draft", f"untracked <{step}>")
        was_killed = killed_at(step)
        if site.is_claimed():
            site.close(force=True)
        assert f"ignored <{step}>" in site.bytes_in(site.state / "set-aside")
        assert f"untracked <{step}>" in site.bytes_under_refs()
        assert list(site.worktree.parent.iterdir()) == []
        if not was_killed:
            break
    assert step > 20


def test_a_rollback_saves_and_says_so(site, caplog):
    with pytest.raises(BadInput):
        site.dispatch("echo precious > .env; false")
    site.roll_back()
    assert ".env" in caplog.text
    assert audit.entries(site.repo)[-1]["set_aside"] == [".env"]
    assert not site.worktree.exists()


def test_a_rollback_saves_nothing_that_setup_can_make_again(site):
    site.dispatch("touch .env untracked staged; git add staged; rm README.md")
    site.roll_back()
    assert prune(cwd=site.main) == []


def test_undoing_fresh_overwrites_no_ignored_file(site):
    site.dispatch()
    site.sh("echo old > .env && git add -f .env && git commit -qm Old && git switch -qc t-2 main")
    write(site.worktree / ".env", "precious")
    site.marker.created = Created()
    site.marker.moved_from = "t-1"
    site.roll_back()
    assert (site.worktree / ".env").read_text() == "precious"


def test_files_on_another_file_system_are_copied_aside(site, monkeypatch):
    def link(*_):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    write(site.dispatch() / ".env", "precious")
    monkeypatch.setattr(os, "link", link)
    assert Path(site.close().set_aside_in, ".env").read_text() == "precious"


def test_a_filter_that_refuses_the_bytes_loses_none(site):
    write(site.dispatch() / "README.md", "precious")
    write(site.main / ".git/info/attributes", "README.md filter=picky\n")
    site.git("config filter.picky.clean false && git config filter.picky.required true")
    rescue = site.close(force=True)
    assert "precious" in site.bytes_in(rescue.moved_to or rescue.set_aside_in)


@pytest.fixture
def kept(site):
    """A site with a ref that is years old, and a ref, a set-aside folder and a moved worktree of today."""
    site.git("update-ref refs/dispatch-ticket/saved/builder-t-0-20200102-030405-ab12-1 HEAD")
    site.git("update-ref refs/dispatch-ticket/snapshots/token/1 HEAD")
    write(site.dispatch() / ".env", "x" * 1000)
    write(site.worktree / "draft", "precious")
    site.close(force=True)
    write(site.dispatch() / ".git", "junk")
    site.close(force=True)
    return site


def test_prune_lists_with_sizes_and_deletes_nothing(kept):
    listed = json.loads(subprocess.check_output([COMMAND, "prune", "--json"], cwd=kept.main))
    assert sorted(item["kind"] for item in listed) == ["moved", "ref", "ref", "set-aside"]
    assert [item["size"] for item in listed if item["kind"] == "set-aside"] == [1000]
    assert "--yes" in subprocess.check_output([COMMAND, "prune"], cwd=kept.main, text=True)
    assert len(prune(cwd=kept.main)) == 4


def test_prune_deletes_by_age_and_only_saved_work(kept):
    assert [item.saved_at.year for item in prune(older_than=30, yes=True, cwd=kept.main)] == [2020]
    assert len(prune(yes=True, cwd=kept.main)) == 3
    assert prune(cwd=kept.main) == []
    assert kept.git("for-each-ref --format='%(refname)' refs/dispatch-ticket").endswith("snapshots/token/1")


def test_doctor_mentions_saved_work_once_it_is_large(kept):
    project = Project.load(kept.main)
    assert list(doctor._saved_work(project)) == []
    os.truncate(next(kept.state.glob("set-aside/*/.env")), 10**9)
    (check,) = doctor._saved_work(project)
    assert "prune" in check.fix


def test_a_worktree_that_a_power_cut_left_half_made_is_closed(site):
    site.dispatch()
    marker = site.state / f"markers/{ID}.json"
    marker.write_text(json.dumps(json.loads(marker.read_text()) | {"worktree_is_ready": False}))
    git_dir = site.main / ".git/worktrees" / ID
    write(git_dir / "HEAD", "0" * 40 + "\n")
    write(git_dir / "locked", "initializing")
    (git_dir / "index").unlink()
    shutil.rmtree(site.worktree / "src")
    assert site.close().moved_to
    assert not git_dir.exists()
