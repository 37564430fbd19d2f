from concurrent.futures import ThreadPoolExecutor

import pytest

from dispatcher.store import audit
from dispatcher.system.git import Repo


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path, tmp_path, tmp_path)
    for number in range(4):
        audit.record(repo, "dispatch", f"id-{number}", long="x" * 9000)
    return repo


def rewrite(repo, change):
    path = audit.path_of(repo)
    path.write_text("".join(change(path.read_text().splitlines(keepends=True))))


@pytest.mark.parametrize(
    "change",
    [
        lambda lines: [lines[0].replace("id-0", "id-9"), *lines[1:]],
        lambda lines: [*lines[:3], lines[3].replace("id-3", "id-9")],
        lambda lines: [lines[0], *lines[2:]],
        lambda lines: lines[1:],
        lambda lines: lines[:3],
        lambda lines: [],
        lambda lines: [lines[0], lines[2], lines[1], lines[3]],
        lambda lines: [*lines[:2], "scribble\n", *lines[2:]],
    ],
)
def test_any_change_is_found_and_later_records_do_not_hide_it(repo, change):
    assert audit.verify(repo).fault is None
    rewrite(repo, change)
    assert audit.verify(repo).fault
    audit.record(repo, "close", "id-0")
    assert audit.verify(repo).fault


def test_a_torn_last_line_loses_no_other_record(repo):
    rewrite(repo, lambda lines: [*lines, '{"format": 1, "ti'])
    assert audit.verify(repo) == (5, [5], None)
    audit.record(repo, "close", "id-0")
    assert audit.verify(repo) == (7, [5], None)
    assert [entry["event"] for entry in audit.entries(repo)][-2:] == ["torn-line", "close"]


def test_concurrent_writers_keep_the_chain(repo):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: audit.record(repo, "say", str(number)), range(80)))
    assert audit.verify(repo) == (84, [], None)


def test_verify_exits_1_on_an_altered_log(world):
    world.run("send", world.ticket(base="nowhere"), code=1)
    assert "refusal" in world.run("audit").stdout
    world.run("audit", "--verify")
    rewrite(Repo.discover(world.repo), lambda lines: [lines[0].replace("nowhere", "main")])
    assert "altered" in world.run("audit", "--verify", code=1).stderr
