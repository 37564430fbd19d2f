"""Saving harms no repository, puts no secret into git or the audit log, and mistakes no work for a cache."""

import json
import subprocess
from pathlib import Path

import pytest
from rig.site import ID, Site, write
from rig.world import COMMAND

from dispatcher import Refused
from dispatcher.store import audit

COMMIT = "git add -A && git commit -q"


@pytest.fixture
def site(tmp_path, monkeypatch):
    return Site(tmp_path, monkeypatch)


def test_saving_a_shallow_clone_leaves_the_repository_whole(site):
    site.add_submodule()
    site.sh("git commit -q --allow-empty -m Second", site.root / "library")
    site.dispatch()
    site.sh(f"git clone -q --depth 1 file://{site.root}/library copy")
    site.sh(f"cd copy && echo precious > file && {COMMIT} -m Work && echo edited > file")
    rescue = site.close(force=True)
    assert site.git("rev-parse --is-shallow-repository") == "false"
    assert site.git("init -q --bare ../backup && git push -q --mirror ../backup") == ""
    assert site.git(f"show {rescue.refs[-1]}:file") == "edited"
    assert site.git(f"show {rescue.refs[-1]}^:file") == "precious"


def test_a_repository_whose_commits_point_at_large_files_is_kept_whole(site):
    site.add_submodule()
    site.dispatch("git submodule -q update --init")
    site.sh(f"cd vendor/dep && echo pointer > model.bin && {COMMIT} -m Model")
    write(
        Path(site.sh("git -C vendor/dep rev-parse --absolute-git-dir"), "lfs/objects/ab/cd/abcd"), "precious"
    )
    site.close(force=True)
    assert "precious" in site.bytes_in(site.state)


def test_the_commits_of_a_former_submodule_in_an_ignored_folder_are_saved(site):
    site.add_submodule()
    site.dispatch("git submodule -q update --init")
    site.sh(f"cd vendor/dep && echo precious > a.py && {COMMIT} -m Work && git checkout -q HEAD~1")
    site.sh(f"git rm -q --cached vendor/dep && echo vendor >> .gitignore && {COMMIT} -m 'Drop it'")
    site.close(force=True)
    assert "precious" in site.bytes_under_refs()


@pytest.mark.parametrize(
    ("path", "before"),
    [
        (".env", "rm .gitignore"),
        ("app/.env", "git init -q app"),
        ("app/key.pem", "git init -q app && echo '*.pem' >> .gitignore"),
    ],
)
def test_a_file_that_the_project_ignores_stays_out_of_git(site, path, before):
    site.dispatch()
    site.sh(f"{before} && echo precious > {path}")
    assert site.close(force=True).set_aside == [path]
    assert "precious" not in site.git("cat-file --batch --batch-all-objects")


def test_a_folder_that_holds_tracked_files_is_no_cache(site):
    site.dispatch()
    site.sh("mkdir src/bin && touch src/pyvenv.cfg src/bin/python && echo precious > src/new.py")
    site.close(force=True)
    assert "precious" in site.bytes_under_refs()


def test_what_a_failing_filter_prints_stays_out_of_the_audit_log(site):
    write(site.dispatch() / "README.md", site.git("show HEAD:README.md").swapcase() + "\n")
    write(site.main / ".git/info/attributes", "README.md filter=loud\n")
    script = write(site.main / ".git/loud", "echo s3cret >&2; false")
    site.git(f"config filter.loud.clean 'sh {script}' && git config filter.loud.required true")
    with pytest.raises(Refused):
        site.close()
    site.close(force=True)
    assert "s3cret" not in json.dumps(audit.entries(site.repo))


def test_an_edit_outside_a_sparse_checkout_is_saved_as_a_sound_tree(site):
    site.dispatch()
    site.sh("git sparse-checkout set --sparse-index other && mkdir -p src && echo precious > src/app.py")
    (ref,) = site.close(force=True).refs
    assert site.git(f"show {ref}:src/app.py") == "precious"
    assert "error" not in site.git("fsck 2>&1")


def test_a_link_in_the_main_checkout_lets_no_secret_into_git(site):
    site.dispatch()
    site.sh("ln -s loop loop", site.main)
    site.sh("rm .gitignore && mkdir loop && touch loop/file .env")
    assert site.close(force=True).set_aside == [".env"]


def test_a_repository_with_another_hash_is_kept(site):
    site.dispatch()
    site.sh(f"git init -q --object-format=sha256 new && cd new && echo precious > a && {COMMIT} -m Work")
    assert "precious" in site.bytes_in(site.close(force=True).moved_to)


def test_a_damaged_inventory_costs_only_a_spare_copy(site):
    site.dispatch("touch .env")
    next(site.state.glob("inventories/*")).write_text('{"files": [], "commits": 3}')
    assert site.close().set_aside == [".env"]


def test_closing_a_damaged_marker_says_what_it_left(site):
    site.dispatch()
    write(site.state / f"markers/{ID}.json", "{")
    said = subprocess.check_output([COMMAND, "close", ID, "--force"], cwd=site.main, text=True)
    assert "untouched" in said
    assert site.worktree.exists()
