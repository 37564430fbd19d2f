"""`run --pr`, with real git and the real `gh`."""

import pytest
from rig.backlogs import NO_BUG, backlog, builds, commit, outcomes, subjects
from rig.github import GitHub

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def github(world):
    world.role("builder", delivers="commits")
    world.config(checks={"tests": NO_BUG})
    with GitHub(world) as github:
        github.add_remote("origin", "acme/shop")
        world.git("push", "-qu", "origin", "main")
        yield github


def merge(world, github, pull, squash):
    """Merge a pull request as GitHub does, and delete its branch there. Returns the new commit."""
    bare, branch = github.path("acme/shop"), pull["head"]["ref"]
    tree = world.git("merge-tree", "--write-tree", "main", branch, cwd=bare)
    parents = ["-p", "main"] if squash else ["-p", "main", "-p", branch]
    merged = world.git("commit-tree", *parents, "-m", pull["title"], tree, cwd=bare)
    world.git("update-ref", "refs/heads/main", merged, cwd=bare)
    world.git("branch", "-D", branch, cwd=bare)
    pull |= {"state": "closed", "merged_at": "2026-01-01T00:00:00Z", "merge_commit_sha": merged}
    return merged


def test_it_stops_at_a_pull_request_and_a_later_run_goes_on_from_what_was_merged(world, github):
    builds(world, "7", command="echo seven > src/7.py")
    builds(world, "B", command="cp src/7.py src/b.py")
    issue = {"ticket": "#7", "footprint": ["src/7.py"]}
    command = ["run", backlog(world, issue, {"ticket": "B", "after": ["#7"]}), "--pr"]

    stopped = world.json(*command)
    assert outcomes(stopped) == {"#7": "done", "B": "queued"}
    assert stopped[0]["detail"] == github.pulls[0]["html_url"]
    assert "Closes #7" in github.pulls[0]["body"]
    assert world.json(*command) == stopped

    squashed = merge(world, github, github.pulls[0], squash=True)
    results = world.json(*command)
    assert outcomes(results) == {"#7": "landed", "B": "done"}
    assert results[0]["landed"] == squashed
    assert world.git("rev-parse", "b^") == squashed
    assert "7.py" not in github.pulls[1]["body"]
    assert world.markers() == ["builder-b"]

    merged = merge(world, github, github.pulls[1], squash=False)
    assert [result["landed"] for result in world.json(*command)] == [squashed, merged]
    assert (world.markers(), world.git("branch", "--format=%(refname:short)")) == ([], "main")
    assert (len(github.pulls), subjects(world)) == (2, [])


def test_one_that_was_closed_unmerged_needs_you_until_it_is_mended(world, github):
    builds(world, "A", commit("echo better > src/a.py", "Mend"))
    command = ["run", backlog(world, "A", {"ticket": "B", "after": ["A"]}), "--pr"]
    world.run(*command)
    github.pulls[0]["state"] = "closed"

    results = world.json(*command, code=5)
    assert outcomes(results) == {"A": "needs-you", "B": "queued"}
    assert "pull/1 was closed" in results[0]["detail"]

    world.run("say", "builder-a", "Do better.", "--wait")
    assert world.json(*command)[0]["detail"].endswith("pull/2")


def test_a_merge_just_as_github_is_asked_is_fetched(world, github):
    builds(world, "A")
    command = ["run", backlog(world, "A"), "--pr"]
    world.run(*command)
    answer = github.answer

    def merge_and_answer(*request):
        if not github.pulls[0]["merged_at"]:
            merge(world, github, github.pulls[0], squash=True)
        return answer(*request)

    github.answer = merge_and_answer
    assert outcomes(world.json(*command)) == {"A": "landed"}


def test_stacked_pull_requests_open_lowest_first(world, github):
    for name, base in (("A", "main"), ("B", "a")):
        builds(world, name)
        world.run("send", world.ticket(name, base=base), "--wait")
    world.run("land", "builder-b", "builder-a", "--pr")
    assert [(pull["head"]["ref"], pull["base"]["ref"]) for pull in github.pulls] == [
        ("a", "main"),
        ("b", "a"),
    ]
