"""`land`: only a tree that has passed gets onto the target."""

import itertools
import sys

import pytest
from rig.model import Hold, Say, Shell
from rig.world import CHECKOUT, until

ID = "builder-t-1"
NO_BUG = "! grep -r BUG src"


def build(world, name="T-1", command=None, **fields):
    """Send a ticket, and wait until it is done."""
    command = command or f"echo {name} > src/{name.lower()}.py"
    world.model.script(Shell(f"{command} && git add -A && git commit -qm {name}"), when=f"Build {name}.")
    return world.json("send", world.ticket(name, **fields), "--wait")["id"]


def use_check(world, command=NO_BUG, **more):
    """One that only `land` runs, and that notes each run."""
    world.config(checks={"tests": {"run": f"echo ran >> {world.root}/runs; {command}", "at": "land"}}, **more)


def runs(world):
    return len((world.root / "runs").read_text().splitlines())


def commit_on_main(world, path, text):
    world.write(world.repo / path, text)
    world.git("add", path)
    world.git("commit", "-qm", "A colleague's")
    return world.git("rev-parse", "main")


def subjects(world, branch="main"):
    return world.git("log", "--format=%s", branch).split("\n")


@pytest.fixture(autouse=True)
def project(world):
    world.role("builder", delivers="commits")
    use_check(world)


def test_done_work_lands_the_files_follow_and_the_dispatch_is_closed(world):
    build(world)
    commit_on_main(world, "other.txt", "theirs")
    landed = world.json("land", ID)
    assert landed["landed"] == world.git("rev-parse", "main")
    assert subjects(world) == ["T-1", "A colleague's", "Start"]
    assert ((world.repo / "src/t-1.py").read_text(), world.git("status", "--porcelain")) == ("T-1\n", "")
    assert (world.markers(), world.git("branch", "--list", "t-1")) == ([], "")
    assert world.json("land", ID)["landed"] == landed["landed"]


def test_the_audit_log_ties_brief_tree_review_and_commit_together(world):
    build(world)
    world.model.script(Say("Verdict: ready."), when="Role: reviewer")
    review = world.ticket("R-1", role="reviewer", commit=world.git("rev-parse", "t-1"), footprint=[])
    world.run("close", world.json("send", review, "--wait")["id"])
    world.run("land", ID)
    sent, landed = (one for one in world.json("audit") if one["id"] == ID and one["event"] != "close")
    assert landed["sha256"] == sent["sha256"]
    assert [landed["tree"], landed["commit"]] == world.git("rev-parse", "main^{tree}", "main").split()
    assert landed["verdict"] == "ready"


def test_squash_makes_one_commit(world):
    use_check(world, land="squash")
    build(world, command="echo 1 > src/t-1.py && git add -A && git commit -qm First && echo 2 > src/t-1.py")
    world.run("land", ID)
    assert subjects(world) == ["First", "Start"]
    assert world.git("show", "main:src/t-1.py") == "2"


def test_several_are_checked_together_once(world):
    for name in ("T-1", "T-2", "T-3"):
        build(world, name)
    assert len(world.json("land", "--all")) == 3
    assert (runs(world), subjects(world)) == (1, ["T-3", "T-2", "T-1", "Start"])


def test_the_good_ones_land_and_the_bad_one_is_named_with_the_say_that_sends_it_back(world):
    for name in ("T-1", "T-2", "T-3"):
        build(world, name, "echo BUG > src/t-2.py" if name == "T-2" else None)
    first, bad, third = world.json("land", "--all", code=5)
    assert (bool(first["landed"]), bad["landed"], bool(third["landed"])) == (True, None, True)
    assert "dispatch-ticket say builder-t-2" in world.json("status", "builder-t-2")["detail"]
    assert "BUG" in world.sh("cat", bad["checks"][0]["log"])
    assert subjects(world) == ["T-3", "T-1", "Start"]


def test_two_that_pass_alone_and_fail_together_do_not_both_land(world):
    use_check(world, "test ! -e src/t-1.py -o ! -e src/t-2.py")
    build(world)
    build(world, "T-2")
    assert [one["state"] for one in world.json("land", "--all", code=5)] == ["done", "incomplete"]


def test_nobody_is_blamed_for_a_red_target(world):
    build(world)
    red = commit_on_main(world, "src/other.py", "BUG")
    assert "main itself is red" in world.run("land", ID, code=1).stderr
    assert (world.json("status", ID)["state"], world.git("rev-parse", "main")) == ("done", red)


def test_what_only_the_agents_worktree_holds_does_not_help_the_check(world):
    world.config(checks={"tests": "test ! -e src/t-1.py -o -e helper"})
    world.write(world.repo / ".git/info/exclude", "/.dispatch/\nhelper\n")
    build(world, command="touch helper src/t-1.py")
    world.run("land", ID, code=5)


def test_what_an_earlier_check_left_does_not_help_the_next(world):
    use_check(world, "test ! -e left-over && touch left-over")
    for name in ("T-1", "T-2"):
        world.run("land", build(world, name))


def test_must_pass_is_run_on_the_tree_that_would_land(world):
    world.config(checks={"has": 'for file in "$@"; do test -e $file || exit 1; done'})
    build(world, must_pass=["has src/t-1.py README.md"])
    world.git("rm", "-q", "README.md")
    world.git("commit", "-qm", "A colleague's")
    assert "has src/t-1.py README.md" in world.json("land", ID, code=5)["detail"]


@pytest.mark.parametrize("way", ["git merge main", "git rebase main"])
def test_a_conflict_goes_back_to_the_agent_and_then_lands(world, way):
    build(world)
    commit_on_main(world, "src/t-1.py", "theirs")
    assert "conflicts with main in src/t-1.py" in world.json("land", ID, code=5)["detail"]
    resolve = (
        "echo both > src/t-1.py && git add -A && git commit -qm Both && { git rebase --continue; true; }"
    )
    world.model.script(Shell(f"{way}; {resolve}"))
    world.run("say", ID, "Resolve it.", "--wait")
    world.run("land", ID)
    assert (world.repo / "src/t-1.py").read_text() == "both\n"


@pytest.mark.parametrize("path", ["README.md", "src/t-1.py", "src/ignored.py"])
def test_a_persons_file_in_the_way_changes_nothing(world, path):
    build(world, command="echo new | tee README.md src/t-1.py src/ignored.py", footprint=["**"])
    world.write(world.repo / ".git/info/exclude", "/.dispatch/\nignored.py\n")
    world.git("config", "merge.autoStash", "true")
    world.write(world.repo / path, "precious")
    assert path in world.run("land", ID, code=1).stderr
    assert ((world.repo / path).read_text(), subjects(world), world.markers()) == (
        "precious",
        ["Start"],
        [ID],
    )


def test_a_persons_other_edits_stay(world):
    build(world)
    world.write(world.repo / "README.md", "mine")
    world.run("land", ID)
    assert world.git("status", "--porcelain") == " M README.md"


def test_a_target_that_moves_during_the_check_is_checked_again(world):
    moves = f"git -C {world.repo} commit -q --allow-empty -m Meanwhile"
    use_check(world, f"test -e {world.root}/moved || {{ touch {world.root}/moved; {moves}; }}")
    build(world)
    world.run("land", ID)
    assert subjects(world) == ["T-1", "Meanwhile", "Start"]


def test_with_no_check_it_needs_unchecked_which_is_logged(world):
    world.config()
    build(world)
    assert "--unchecked" in world.run("land", ID, code=1).stderr
    world.run("land", ID, "--unchecked")
    assert [one["unchecked"] for one in world.json("audit") if one["event"] == "land"] == [True]


def test_only_done_work_lands_live_or_closed(world):
    world.model.script(Shell("touch stray && git add -A && git commit -qm Stray"))
    world.run("send", world.ticket(), "--wait", code=5)
    assert "stray" in world.run("land", ID, code=1).stderr
    assert world.json("land", "--all") == []
    world.run("close", ID)
    world.run("land", ID, code=1)
    assert subjects(world) == ["Start"]


def test_a_closed_dispatch_lands_and_a_branch_that_send_did_not_make_stays(world):
    world.git("branch", "t-1")
    world.run("close", build(world))
    world.run("land", ID)
    assert subjects(world) == subjects(world, "t-1") == ["T-1", "Start"]


def test_done_work_lands_after_a_reboot(world):
    build(world)
    world.reboot()
    assert world.json("land", "--all")[0]["landed"] == world.git("rev-parse", "main")


@pytest.mark.parametrize("merge", ["git merge t-1", "git merge --squash t-1 && git commit -m Squashed"])
def test_work_that_is_on_the_target_already_is_just_closed(world, merge):
    build(world, command="echo 1 > src/t-1.py && git add -A && git commit -qm First && echo 2 > src/t-1.py")
    world.sh("sh", "-c", merge)
    before = subjects(world)
    world.config()
    world.run("land", ID)
    assert (subjects(world), world.markers()) == (before, [])


def test_a_base_that_is_no_branch_needs_onto_and_only_the_tickets_commits_go_there(world):
    world.git("branch", "release")
    build(world, base=commit_on_main(world, "other.txt", "theirs"))
    assert "--onto" in world.run("land", ID, code=2).stderr
    world.run("land", ID, "--onto", "release")
    assert (subjects(world, "release"), subjects(world)) == (["T-1", "Start"], ["A colleague's", "Start"])


def test_its_worktree_is_set_up_once_and_again_when_the_dependencies_change(world):
    use_check(world, "test -e ready", setup=f"touch ready; echo $DISPATCH_ID >> {world.root}/set-up")
    world.write(world.repo / ".git/info/exclude", "/.dispatch/\nready\n")
    world.run("land", build(world))
    world.run("land", build(world, "T-2"))
    assert (world.root / "set-up").read_text().count("_land") == 1
    world.run("land", build(world, "T-3", "echo {} > package-lock.json", footprint=["package-lock.json"]))
    assert (world.root / "set-up").read_text().count("_land") == 2


def test_an_agent_cannot_land_its_own_dispatch(world):
    build(world)
    world.model.script(Shell(f"dispatch-ticket land {ID} 2>&1"))
    world.run("say", ID, "go on", "--wait")
    assert "own dispatch" in world.model.tool_results[-1]


def test_nothing_lands_under_an_agent_that_is_at_work_on_the_target(world):
    build(world)
    world.model.script(Hold())
    world.run("send", world.ticket("T-2", role="solo"))
    assert "solo-t-2 is at work" in world.run("land", ID, code=1).stderr


def test_one_land_runs_at_a_time(world):
    use_check(
        world,
        f"cd {world.root}; mkdir one && until [ -e go ]; do sleep 0.02; done; rmdir one",
    )
    lands = [world.spawn("land", build(world, name)) for name in ("T-1", "T-2")]
    until((world.root / "one").exists)
    (world.root / "go").touch()
    assert [land.wait() for land in lands] == [0, 0]
    assert sorted(subjects(world)) == ["Start", "T-1", "T-2"]


def test_a_check_is_run_again_if_a_later_one_may_need_what_it_makes(world):
    flaky = f"test -e dist && {{ test -e {world.root}/tried || ! touch {world.root}/tried; }}"
    checks = {"build": "touch dist", "tests": f"test ! -e src/t-1.py || {{ {flaky}; }}"}
    world.config(checks={name: {"run": run, "at": "land"} for name, run in checks.items()})
    build(world)
    world.run("land", ID, code=5)
    world.run("land", ID)


def test_nobody_is_blamed_for_a_target_that_passed_once_and_is_red_now(world):
    use_check(world, f"test ! -e {world.root}/database-is-down")
    world.run("land", build(world))
    (world.root / "database-is-down").touch()
    assert "main itself is red" in world.run("land", build(world, "T-2"), code=1).stderr


def test_one_that_breaks_the_must_pass_of_another_in_its_batch_does_not_land(world):
    world.config(checks={"has": 'for file in "$@"; do test -e $file || exit 1; done'})
    build(world, must_pass=["has src/t-1.py README.md"])
    build(world, "T-2", "git rm -q README.md", footprint=["README.md"])
    assert [one["state"] for one in world.json("land", "--all", code=5)] == ["done", "incomplete"]


def test_its_worktree_follows_the_files_that_are_copied_from_the_main_checkout(world):
    use_check(world, f"cat .env >> {world.root}/seen")
    commit_on_main(world, ".gitignore", ".env\n")
    commit_on_main(world, ".worktreeinclude", ".env\n")
    for name in ("T-1", "T-2"):
        world.write(world.repo / ".env", f"{name}\n")
        world.run("land", build(world, name))
    assert (world.root / "seen").read_text().split() == ["T-1", "T-2"]


@pytest.mark.parametrize("redirect", [">/dev/null 2>&1", ""])
def test_what_a_git_hook_leaves_running_holds_no_land_up(world, redirect):
    hook = f"#!/bin/sh\ntail -f /dev/null {redirect} &\n"
    world.write(world.repo / ".git/hooks/post-merge", hook).chmod(0o755)
    for name in ("T-1", "T-2"):
        assert world.spawn("land", build(world, name)).wait(20) == 0


def test_a_branch_that_has_taken_the_name_of_a_landed_one_is_left_alone(world):
    world.run("land", build(world))
    own = world.git("commit-tree", "-p", "main", "-m", "A person's", "main^{tree}")
    world.git("branch", "t-1", own)
    world.run("land", ID)
    assert (subjects(world), world.git("rev-parse", "t-1")) == (["T-1", "Start"], own)


def test_a_closed_dispatch_does_not_land_what_a_later_one_left_on_its_branch(world):
    world.run("close", build(world))
    world.model.script(Shell("touch stray && git add -A && git commit -qm Stray"), when="Go on.")
    world.run("send", world.ticket(dispatch_id="second", spec="Go on."), "--wait", code=5)
    world.run("close", "second")
    assert "second" in world.run("land", ID, code=1).stderr


def test_a_dispatch_whose_branch_gains_a_commit_during_the_checks_stays_open(world):
    late = f"cd {world.trees / ID} && echo late > src/t-1.py && git commit -qam Late"
    use_check(world, f"test -e {world.root}/late || {{ touch {world.root}/late; {late}; }}")
    build(world, command="echo 1 > src/t-1.py && git add -A && git commit -qm First && echo 2 > src/t-1.py")
    commit_on_main(world, "other.txt", "theirs")
    assert "is not closed" in world.run("land", ID).stderr
    world.run("land", ID)
    assert subjects(world) == ["Late", "T-1", "First", "A colleague's", "Start"]


def test_work_that_is_based_on_other_work_goes_all_the_way(world):
    build(world)
    build(world, "T-2", base="t-1")
    world.run("land", "--all")
    assert (subjects(world), world.git("branch", "--list", "t-*")) == (["T-2", "T-1", "Start"], "")


@pytest.mark.parametrize("name", ["main~1", "main@{0}", "main^{commit}", ""])
def test_onto_takes_only_the_name_of_a_branch(world, name):
    commit_on_main(world, "other.txt", "theirs")
    build(world)
    assert "no local branch" in world.run("land", ID, "--onto", name, code=2).stderr


def test_a_copy_of_the_repository_leaves_the_originals_worktree_alone(world):
    world.run("land", build(world))
    world.run("close", build(world, "T-2"))
    copy = world.root / "copy"
    world.sh("cp", "-a", world.repo, copy)
    world.run("land", "builder-t-2", cwd=copy)
    assert (world.trees / "_land/README.md").exists()


def test_land_works_from_inside_the_worktree_that_it_removes(world):
    world.run("land", build(world), cwd=world.trees / ID)
    assert world.git("branch", "--list", "t-1") == ""


def test_two_repositories_may_share_a_worktree_root(world):
    use_check(world, worktree_root=str(world.root / "shared"))
    world.run("land", build(world))
    world.run("close", build(world, "T-2"))
    copy = world.root / "copy"
    world.sh("cp", "-a", world.repo, copy)
    assert world.json("land", "builder-t-2", cwd=copy)["landed"] == world.git("rev-parse", "main", cwd=copy)


def test_a_send_that_was_rolled_back_does_not_hide_the_closed_dispatch(world):
    world.config(checks={"has": 'ls "$@"'})
    world.run("close", build(world, must_pass=["has src/t-1.py"]))
    world.run("send", world.root / "T-1.yaml", code=1)
    world.run("land", ID)


def test_under_all_one_that_cannot_land_holds_up_no_other(world):
    build(world)
    build(world, "T-2", base=world.git("rev-parse", "main"))
    landed, left = world.json("land", "--all", code=1)
    assert landed["landed"] == world.git("rev-parse", "main")
    assert "--onto" in left["detail"]


def test_a_review_is_not_checked(world):
    review = world.ticket("R-1", role="reviewer", commit="main", footprint=[])
    assert "is a review" in world.run("check", world.json("send", review, "--wait")["id"], code=1).stderr


def test_the_last_commit_closes_the_github_issue_above_its_trailers(world):
    build(world)
    world.model.script(Shell("touch src/t-2.py && git add -A && git commit -qsm Signed"), when="Build T-2.")
    world.run("send", world.ticket("T-2", closes=12), "--wait")
    world.run("land", "--all")
    assert world.git("log", "-1", "--format=%B").startswith("Signed\n\nCloses #12\n\nSigned-off-by")
    assert world.git("log", "--format=%B").count("Closes") == 1


def test_the_files_stay_as_they_are_if_the_branch_is_locked(world):
    build(world)
    (world.repo / ".git/refs/heads/main.lock").touch()
    assert "main.lock" in world.run("land", ID, code=1).stderr
    assert world.git("status", "--porcelain") == ""


def test_a_branch_that_has_lost_its_commits_is_not_called_landed(world):
    build(world)
    world.git("reset", "--hard", "main", cwd=world.trees / ID)
    assert "nothing to land" in world.run("land", ID, code=1).stderr


def test_solo_takes_nobody_elses_commit_to_another_branch(world):
    world.git("branch", "release")
    solo = build(world, role="solo")
    commit_on_main(world, "other.txt", "theirs")
    assert "cherry-pick" in world.run("land", solo, "--onto", "release", code=1).stderr
    assert world.json("land", solo)["landed"] == world.git("rev-parse", "main")


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_a_kill_at_any_step_leaves_the_branch_before_or_after_and_a_repeat_finishes(world):
    killer = [sys.executable, str(CHECKOUT / "tests/rig/killed_at.py"), "SIGKILL"]
    for step in itertools.count(1, 3):
        name = f"K-{step}"
        file = f"src/{name.lower()}.py"
        dispatch_id = build(
            world, name, f"echo 1 > {file} && git add -A && git commit -qm First && echo 2 > {file}"
        )
        before = len(subjects(world)) + 1
        commit_on_main(world, "other.txt", name)
        said = world.sh("sh", "-c", '"$@" 2>&1; true', "sh", *killer, str(step), "land", dispatch_id)
        assert len(subjects(world)) in (before, before + 2)
        assert world.json("land", dispatch_id)["landed"] == world.git("rev-parse", "main")
        assert len(subjects(world)) == before + 2
        assert (world.markers(), world.git("status", "--porcelain")) == ([], "")
        if "signalled" not in said:
            break
    assert step > 30
