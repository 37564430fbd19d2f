"""Where the work starts: at Base, or on a branch that exists here or on a remote."""

import json
import sys

import pytest
import yaml
from rig.model import Shell

ID = "builder-t-1"


def grow(world, ref, count=1, start="main"):
    """Point `ref` at new commits on top of `start`, and return its tip."""
    tip = world.git("rev-parse", start)
    for number in range(count):
        tip = world.git("commit-tree", "-m", f"{ref} {number}", "-p", tip, f"{tip}^{{tree}}")
    world.git("update-ref", ref, tip)
    return tip


def saved(world):
    return world.git("for-each-ref", "--format=%(objectname)", "refs/dispatch-ticket/saved/").split()


def head(world, sent):
    return world.git("rev-parse", "HEAD", cwd=sent["worktree"])


def dry_warnings(world, *options, **fields):
    return world.run("send", world.ticket(**fields), "--dry-run", *options).stderr


@pytest.mark.parametrize("ref", ["refs/heads/t-1", "refs/remotes/origin/t-1"])
def test_a_branch_that_exists_is_continued_from_where_it_parts_from_base(world, ref):
    fork = world.git("rev-parse", "main")
    tip = grow(world, ref, 2)
    grow(world, "refs/heads/main", 3)
    sent = world.json("send", world.ticket(), "--wait")
    assert head(world, sent) == tip
    assert sent["base_commit"] == fork
    assert sent["commits"] == 0
    assert "t-1, which has 2 commits of its own and is 3 commits behind main" in sent["warnings"][0]
    world.run("close", ID)
    assert world.git("for-each-ref", "--format=%(refname)", "--contains", tip) == ref


def test_a_branch_on_several_remotes_is_refused_unless_base_chooses(world):
    grow(world, "refs/remotes/origin/t-1")
    tip = grow(world, "refs/remotes/fork/t-1")
    assert "fork/t-1, origin/t-1" in world.run("send", world.ticket(), code=1).stderr
    assert world.json("send", world.ticket(base="fork/t-1"), "--dry-run")["base_commit"] == tip


def test_a_remote_branch_that_only_ends_with_the_name_is_another_branch(world):
    grow(world, "refs/remotes/origin/old/t-1")
    assert "continues" not in dry_warnings(world)


@pytest.mark.parametrize("base", ["main", "HEAD"])
def test_a_base_behind_its_upstream_is_warned_of(world, base):
    world.git("remote", "add", "origin", str(world.root / "never-fetched"))
    grow(world, "refs/remotes/origin/trunk", 2)
    world.git("branch", "--set-upstream-to=origin/trunk")
    assert "main is 2 commits behind origin/trunk" in dry_warnings(world, base=base)


def test_a_base_that_is_pinned_or_ahead_is_not_warned_of(world):
    grow(world, "refs/remotes/origin/main")
    assert "main is 1 commit behind origin/main" in dry_warnings(world)
    assert "behind" not in dry_warnings(world, base=world.git("rev-parse", "main"))
    grow(world, "refs/heads/main", start="origin/main")
    assert "behind" not in dry_warnings(world)


def test_a_branch_behind_its_remote_copy_is_warned_of(world):
    grow(world, "refs/heads/t-1")
    grow(world, "refs/remotes/origin/t-1", start="t-1")
    assert "t-1 is 1 commit behind origin/t-1" in dry_warnings(world)


@pytest.mark.parametrize("ref", ["refs/heads/t-1", "refs/remotes/origin/t-1"])
def test_restart_saves_the_branch_and_starts_from_base(world, ref):
    old = grow(world, ref)
    base = grow(world, "refs/heads/main")
    assert "--restart starts from main" in dry_warnings(world, "--restart")
    assert saved(world) == []
    sent = world.json("send", world.ticket(), "--restart")
    assert head(world, sent) == sent["base_commit"] == base
    assert saved(world) == [old]
    assert sent["warnings"][1].split()[-1] in world.run("prune").stdout


def test_restart_refuses_a_branch_that_is_checked_out(world):
    old = grow(world, "refs/heads/t-1")
    world.git("worktree", "add", "-q", str(world.root / "mine"), "t-1")
    ticket = world.ticket(worktree=str(world.root / "mine"))
    assert "checked out in" in world.run("send", ticket, "--restart", code=1).stderr
    assert world.git("rev-parse", "t-1") == old


def test_a_restart_that_is_rolled_back_puts_the_branch_back(world):
    old = grow(world, "refs/heads/t-1")
    world.config(setup="exit 9")
    world.run("send", world.ticket(), "--restart", code=2)
    assert world.git("rev-parse", "t-1") == old


def test_a_restart_that_is_killed_is_undone_by_the_next_send(world):
    old = grow(world, "refs/heads/t-1")
    pid_file = world.root / "sender"
    world.config(setup=f"until [ -s {pid_file} ]; do sleep 0.02; done; kill -9 $(cat {pid_file})")
    sender = world.spawn("send", world.ticket(), "--restart")
    pid_file.write_text(str(sender.pid))
    sender.communicate()
    assert saved(world) == [old]
    world.config(setup="true")
    assert head(world, world.json("send", world.ticket())) == old


@pytest.mark.parametrize("restart", [False, True])
def test_fresh_starts_as_a_launch_does(world, restart):
    old = grow(world, "refs/heads/t-1" if restart else "refs/remotes/origin/t-1")
    pane = world.start_agent("pool")
    options = ["--restart"] if restart else []
    sent = world.json("send", world.ticket(), "--pane", pane, "--fresh", *options)
    assert head(world, sent) == (world.git("rev-parse", "main") if restart else old)


def test_a_fleet_can_restart(world):
    old = grow(world, "refs/heads/t-1")
    briefs = {"briefs": [yaml.safe_load(world.ticket().read_text())]}
    (sent,) = world.json("fleet", world.write(world.root / "fleet.yaml", json.dumps(briefs)), "--restart")
    assert head(world, sent) == world.git("rev-parse", "main")
    assert saved(world) == [old]


def test_the_python_api_can_restart(world):
    old = grow(world, "refs/heads/t-1")
    program = "import sys, dispatcher; dispatcher.send(sys.argv[1], restart=True)"
    world.sh(sys.executable, "-c", program, str(world.ticket()))
    assert saved(world) == [old]


@pytest.mark.parametrize("catch_up", ["true", "git merge -q --no-edit main", "git rebase -q main"])
def test_the_review_of_a_continued_branch_shows_its_work_and_none_of_mains(world, catch_up):
    def commit(name):
        return f"echo 1 > {name} && git add {name} && git commit -qm {name}"

    world.sh("sh", "-c", f"git switch -qc t-1 && {commit('old')} && git switch -q main && {commit('theirs')}")
    world.model.script(Shell(f"{catch_up} && {commit('src/t-1.py')}"))
    assert world.json("send", world.ticket(), "--wait")["state"] == "done"
    review = yaml.safe_load(world.run("new", "--role", "reviewer", "--from", ID).stdout)
    assert world.git("diff", "--name-only", review["base"], review["commit"]).split() == ["old", "src/t-1.py"]


@pytest.mark.parametrize(("options", "upstream"), [([], "origin/t-1"), (["--restart"], "")])
def test_only_a_branch_that_is_continued_from_a_remote_tracks_it(world, options, upstream):
    world.git("remote", "add", "origin", str(world.root / "never-fetched"))
    grow(world, "refs/remotes/origin/t-1")
    world.run("send", world.ticket(), "--wait", *options)
    assert world.git("for-each-ref", "--format=%(upstream:short)", "refs/heads/t-1") == upstream
