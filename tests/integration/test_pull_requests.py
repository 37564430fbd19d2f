"""`land --pr`, with real git and the real `gh`."""

import pytest
from rig.github import HOST, GitHub
from rig.model import Shell

pytestmark = pytest.mark.slow

ID = "builder-t-1"
URL = f"https://{HOST}/acme/shop/pull/1"
AMEND = "echo again > src/t-1.py && git commit -qa --amend -m Amended"


@pytest.fixture(autouse=True)
def github(world):
    world.role("builder", delivers="commits")
    use_check(world, "echo WORDS-OF-THE-LOG; ! grep -r BUG src")
    with GitHub(world) as github:
        github.add_remote("origin", "acme/shop")
        world.git("push", "-qu", "origin", "main")
        yield github


def use_check(world, command):
    world.config(checks={"tests": {"run": command, "at": "land"}})


def build(world, name="T-1", command=None, **fields):
    """Send a ticket, and wait until it is done."""
    command = command or f"echo {name} > src/{name.lower()}.py"
    world.model.script(Shell(f"{command} && git add -A && git commit -qm {name}"), when=f"Ticket: {name}")
    return world.json("send", world.ticket(name, **fields), "--wait")["id"]


def have_agent_run(world, command):
    world.model.script(Shell(command))
    world.run("say", ID, "Go on.", "--wait")


def commit_on_main(world, path="other.txt", text="theirs"):
    world.write(world.repo / path, text)
    world.git("add", path)
    world.git("commit", "-qm", "On main")


def colleague_pushes(world, github, branch, onto):
    """Add a commit to a branch of the remote, and return it."""
    bare = github.path("acme/shop")
    commit = world.git("commit-tree", "-p", onto, "-m", "A colleague's", f"{onto}^{{tree}}", cwd=bare)
    world.git("update-ref", f"refs/heads/{branch}", commit, cwd=bare)
    return commit


def refusal(world, github, *args, code=1, **options):
    """Return why `land --pr` refuses, having seen that it changed nothing on the remote."""
    before = github.refs()
    said = world.run("land", ID, "--pr", *args, code=code, **options)
    assert github.refs() == before
    return said.stdout + said.stderr


def test_the_branch_is_pushed_a_pull_request_opens_and_the_dispatch_stays_live(world, github):
    build(world)
    main, tip, tree = world.git("rev-parse", "main", "t-1", "t-1^{tree}").split()
    colleagues = colleague_pushes(world, github, "main", onto="main")

    result = world.json("land", ID, "--pr", env={"GH_FORCE_TTY": "1", "CLICOLOR_FORCE": "1"})

    assert (result["pull_request"], result["landed"], result["state"]) == (URL, None, "done")
    assert github.refs() == {"main": colleagues, "t-1": tip}
    assert world.git("rev-parse", "main", "origin/main").split() == [main, main]
    assert world.markers() == [ID]
    (pull,) = github.pulls
    assert (pull["title"], pull["base"]["ref"]) == ("T-1: Build T-1.", "main")
    pushed, opened = world.json("audit")[-2:]
    assert (pushed["event"], pushed["remote"], pushed["tip"]) == ("push", "origin", tip)
    assert (opened["event"], opened["tree"], opened["url"]) == ("pull-request", tree, URL)


def test_the_body_has_the_spec_as_text_and_each_outcome_but_no_log_or_path(world, github):
    world.config(checks={"has": 'echo WORDS-OF-THE-LOG; for file in "$@"; do test -e $file || exit; done'})
    spec = "# --draft $(touch ran) {owner} é\n\n```\ncode\n```\nFixes #1, @everyone <!--"
    build(world, spec=spec, must_pass=["has src/t-1.py"])
    world.run("land", ID, "--pr")
    (pull,) = github.pulls
    assert pull["title"] == "T-1: --draft $(touch ran) {owner} é"
    assert f"````\n{spec}\n````" in pull["body"]
    assert "has src/t-1.py: passed\nhas: passed" in pull["body"]
    assert "WORDS-OF-THE-LOG" not in pull["body"]
    assert str(world.root) not in pull["body"]


def test_only_the_branch_is_pushed_whatever_the_config(world, github):
    build(world)
    world.git("tag", "-am", "A tag", "v1", "t-1")
    world.git("branch", "private")
    world.git("config", "push.followTags", "true")
    world.git("config", "push.recurseSubmodules", "only")
    world.git("config", "remote.origin.mirror", "true")
    world.git("config", "remote.origin.push", "+refs/heads/*:refs/heads/elsewhere/*")
    world.run("land", ID, "--pr")
    assert sorted(github.refs()) == ["main", "t-1"]


def test_a_commit_that_is_made_during_the_checks_is_not_pushed(world, github):
    build(world)
    checked = world.git("rev-parse", "t-1")
    use_check(world, "git update-ref refs/heads/t-1 $(git commit-tree -p t-1 -m Later t-1^{tree})")
    world.run("land", ID, "--pr")
    assert world.git("rev-parse", "t-1^") == checked
    assert github.refs()["t-1"] == checked


def test_a_repeat_updates_the_pull_request_and_keeps_what_people_wrote(world, github):
    build(world)
    world.run("land", ID, "--pr")
    first, body = github.refs()["t-1"], github.pulls[0]["body"]
    github.pulls[0] |= {"title": "Mine", "body": f"Above\n\n{body}\n\nBelow"}
    have_agent_run(world, AMEND)
    assert world.run("land", ID, "--pr").stdout == f"{ID}: {URL}\n"
    second = world.git("rev-parse", "t-1")
    assert github.refs()["t-1"] == second
    (pull,) = github.pulls
    assert (pull["title"], pull["body"]) == ("Mine", f"Above\n\n{body.replace(first, second)}\n\nBelow")


def test_a_colleagues_commit_is_not_overwritten_even_once_it_has_been_fetched(world, github):
    build(world)
    world.run("land", ID, "--pr")
    colleague_pushes(world, github, "t-1", onto="t-1")
    have_agent_run(world, AMEND)
    assert "would overwrite" in refusal(world, github)
    world.git("fetch", "-q")
    assert "would overwrite" in refusal(world, github)
    have_agent_run(world, "git merge -s ours -m Merged origin/t-1")
    world.run("land", ID, "--pr")
    assert github.refs()["t-1"] == world.git("rev-parse", "t-1")


def test_a_push_of_a_colleagues_during_the_checks_is_not_overwritten(world, github):
    build(world)
    use_check(world, f"git -C {github.path('acme/shop')} branch t-1 main")
    assert "could not be pushed" in world.run("land", ID, "--pr", code=1).stderr
    assert github.refs()["t-1"] == github.refs()["main"]
    assert github.pulls == []


@pytest.mark.parametrize("is_local", [False, True])
def test_a_branch_that_the_dispatch_continued_may_be_rewritten(world, github, is_local):
    colleague_pushes(world, github, "t-1", onto="main")
    world.git("fetch", "-q")
    if is_local:
        world.git("branch", "t-1", "origin/t-1")
    build(world, command="git reset -q --soft main && echo 1 > src/t-1.py")
    world.run("land", ID, "--pr")
    assert github.refs()["t-1"] == world.git("rev-parse", "t-1")


def test_a_failed_check_pushes_nothing_and_a_later_pass_makes_it_done_again(world, github):
    build(world, command="echo BUG > src/t-1.py")
    assert f"dispatch-ticket say {ID}" in refusal(world, github, code=5)
    assert world.json("status", ID, code=None)["state"] == "incomplete"
    use_check(world, "true")
    world.run("land", ID, "--pr")
    assert world.json("status", ID)["state"] == "done"


@pytest.mark.parametrize(
    ("check", "code", "words"), [("false", 1, "main itself is red"), ("no-such", 2, "could not run")]
)
def test_the_agent_is_not_blamed_for_a_red_base_or_a_broken_check(world, github, check, code, words):
    build(world)
    use_check(world, check)
    assert words in refusal(world, github, code=code)
    assert world.json("status", ID)["state"] == "done"


def test_with_no_checks_it_needs_unchecked_and_says_so(world, github):
    world.config()
    build(world)
    assert "--unchecked" in refusal(world, github)
    world.run("land", ID, "--pr", "--unchecked")
    assert "None were run" in github.pulls[0]["body"]
    assert world.json("audit")[-1]["unchecked"] is True


def test_unpushed_commits_of_base_are_not_published_whatever_the_tracking_ref_says(world, github):
    commit_on_main(world)
    build(world)
    world.git("update-ref", "refs/remotes/origin/main", "main")
    assert "commits of its Base" in refusal(world, github)
    world.git("push", "-q", "origin", "main")
    commit_on_main(world, text="Unpushed too, but not in the branch.")
    world.run("land", ID, "--pr")


@pytest.mark.parametrize("way", ["git merge -m Merged main", "git rebase main && git rebase origin/main"])
def test_unpushed_commits_of_base_that_the_agent_brought_in_are_not_published(world, github, way):
    build(world)
    commit_on_main(world)
    colleague_pushes(world, github, "main", onto="main")
    world.git("fetch", "-q")
    have_agent_run(world, way)
    assert "commits of its Base" in refusal(world, github)


def test_a_target_that_the_remote_lacks_is_refused(world, github):
    build(world)
    world.git("branch", "release")
    assert "origin has no branch release" in refusal(world, github, "--onto", "release")


def test_work_on_the_target_itself_is_never_pushed(world, github):
    world.git("push", "-q", "origin", "main:release")
    world.git("branch", "release")
    build(world, role="solo", dispatch_id=ID)
    assert "worked on main itself" in refusal(world, github)
    assert "worked on main itself" in refusal(world, github, "--onto", "release")


def test_the_remotes_default_branch_is_never_pushed(world, github):
    world.git("push", "-q", "origin", "main:release")
    world.git("branch", "release")
    build(world, role="solo", dispatch_id=ID, base="release", branch="main")
    assert "main is the default branch" in refusal(world, github)


@pytest.mark.parametrize(
    "url",
    [f"https://me:secret@{HOST}/acme/shop.git", f"https://{HOST}/acme/shop/", "ssh://git@work:22/acme/shop"],
)
def test_the_repository_is_known_by_any_form_of_url_even_behind_a_mirror(world, github, url):
    world.git("remote", "set-url", "origin", url)
    world.git("config", f"url.{github.path('acme/shop')}.insteadOf", url)
    build(world)
    assert world.json("land", ID, "--pr")["pull_request"] == URL
    assert "secret" not in world.run("audit").stdout


def test_a_fork_gets_the_branch_and_the_targets_remote_the_pull_request(world, github):
    github.add_remote("mine", "me/shop")
    world.git("config", "remote.pushDefault", "mine")
    build(world)
    assert world.json("land", ID, "--pr")["pull_request"] == URL
    assert (list(github.refs()), list(github.refs("me/shop"))) == (["main"], ["t-1"])
    assert github.pulls[0]["head"]["label"] == "me:t-1"


def test_a_remote_that_is_unclear_or_missing_is_refused(world, github):
    build(world)
    world.git("branch", "--unset-upstream", "main")
    github.add_remote("other", "other/shop")
    assert "unclear which remote" in refusal(world, github)
    world.git("remote", "remove", "other")
    world.git("remote", "set-url", "--add", "origin", "git@work-account:other/shop.git")
    assert "several places" in refusal(world, github)
    world.git("config", "--replace-all", "remote.origin.url", str(github.path("acme/shop")))
    assert "no GitHub repository" in refusal(world, github, code=2)
    world.git("remote", "remove", "origin")
    assert "has no remote" in refusal(world, github)


def test_a_gh_that_is_logged_out_or_missing_stops_it_before_the_push(world, github):
    build(world)
    assert "Bad credentials" in refusal(world, github, code=2, env={"GH_ENTERPRISE_TOKEN": "expired"})
    assert "gh auth login" in refusal(world, github, code=2, env={"GH_ENTERPRISE_TOKEN": ""})
    (world.bin / "gh").unlink()
    assert "needs `gh`" in refusal(world, github, code=2, env={"PATH": str(world.bin)})


def test_a_repeat_finishes_what_a_kill_after_the_push_left(world, github):
    build(world)
    hook = github.path("acme/shop") / "hooks/post-receive"
    world.write(hook, f"#!/bin/sh\nkill -9 $(cat {world.root}/pid)\n").chmod(0o755)
    land = f"echo $$ > {world.root}/pid; exec dispatch-ticket land {ID} --pr"
    assert world.sh("sh", "-c", 'sh -c "$0"; echo $?', land) == "137"
    assert ("t-1" in github.refs(), github.pulls) == (True, [])
    hook.unlink()
    have_agent_run(world, AMEND)
    assert world.json("land", ID, "--pr")["pull_request"] == URL


def test_githubs_refusal_is_passed_on_and_a_repeat_finishes(world, github):
    build(world)
    github.before_opening = lambda: "Too many today"
    said = world.run("land", ID, "--pr", code=2).stderr
    assert "t-1 has been pushed" in said
    assert "Too many today" in said
    github.before_opening = lambda: None
    assert world.json("land", ID, "--pr")["pull_request"] == URL


def test_what_people_decided_on_a_pull_request_stands(world, github):
    build(world)
    world.run("land", ID, "--pr")
    (pull,) = github.pulls
    pull["base"]["ref"] = "release"
    assert "against release" in refusal(world, github)
    pull["base"]["ref"] = "main"
    pull["state"] = "closed"
    assert "was closed" in refusal(world, github)
    pull["merged_at"] = "2026-01-01T00:00:00Z"
    world.git("branch", "-D", "t-1", cwd=github.path("acme/shop"))
    assert "has been merged" in refusal(world, github)


def test_one_that_is_refused_does_not_hold_up_the_others_and_a_closed_one_is_taken(world, github):
    build(world)
    world.run("close", build(world, "T-2"))
    colleague_pushes(world, github, "t-1", onto="main")
    first, second = world.json("land", ID, "builder-t-2", "--pr", code=1)
    assert "would overwrite" in first["detail"]
    assert second["pull_request"] == URL
