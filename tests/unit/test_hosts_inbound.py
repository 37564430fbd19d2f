"""What comes home of a host's commits, and what does not."""

from types import SimpleNamespace

import pytest
from rig.world import World

from dispatcher.hosts import inbound, left_behind
from dispatcher.hosts.messages import Picture
from dispatcher.store.mirrors import Mirror
from dispatcher.system.git import Repo

MARKER = SimpleNamespace(id="builder-t-1", branch="t-1")


@pytest.fixture
def home():
    with World(runtime=None) as world:
        yield world


def commit(home, path, text):
    home.write(home.repo / path, text)
    home.git("add", path)
    home.git("commit", "-qm", "Work")
    return home.git("rev-parse", "HEAD")


def take(home, mirror, tip, at):
    inbound.take_commits(Repo.discover(home.repo), MARKER, mirror, Picture("token", at, tip=tip))
    return home.git("rev-parse", "t-1")


def test_a_late_picture_takes_no_commit_away_but_a_reset_there_does(home):
    first, second, mirror = commit(home, "a", "1"), commit(home, "a", "2"), Mirror()
    assert take(home, mirror, second, at=20) == second
    assert take(home, mirror, first, at=10) == second
    assert take(home, mirror, first, at=30) == first


def test_the_branch_lacks_nothing_once_the_host_has_gone_back_to_it(home):
    first, second, mirror = commit(home, "a", "1"), commit(home, "a", "2"), Mirror()
    take(home, mirror, first, at=10)
    home.git("switch", "-q", "t-1")
    take(home, mirror, second, at=20)
    assert "checked out" in mirror.branch_problem
    take(home, mirror, first, at=30)
    assert (mirror.branch_problem, mirror.tip) == ("", first)


def test_an_lfs_file_of_any_new_commit_is_missing_until_its_content_is_here(home):
    repo, start, name = Repo.discover(home.repo), home.git("rev-parse", "HEAD"), "abcd" * 16
    commit(home, "my film.mp4", f"version https://git-lfs.github.com/spec/v1\noid sha256:{name}\nsize 4\n")
    tip = commit(home, "my film.mp4", "No pointer.\n")
    assert left_behind.lfs_files(repo, tip, [start]) == ["my film.mp4"]
    assert left_behind.lfs_files(repo, tip, [tip]) == []
    home.write(repo.common_dir / "lfs/objects/ab/cd" / name, "film")
    assert left_behind.lfs_files(repo, tip, [start]) == []
