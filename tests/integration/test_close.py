import json
import shutil
from functools import partial
from pathlib import Path

import psutil
import pytest
from rig.model import Hold, Write
from rig.world import until

ID = "builder-t-1"


@pytest.fixture
def worktree(world):
    return Path(world.json("send", world.ticket(), "--wait")["worktree"])


def test_a_clean_close_removes_all_and_frees_the_id(world, worktree):
    assert world.json("close", ID)["kept"] == []
    assert (world.panes(), world.git("branch", "--list", "t-1"), worktree.parent.exists()) == ([], "", False)
    assert world.json("send", world.ticket(), "--wait")["turn"] == 1


def test_a_branch_with_commits_is_never_deleted(world, worktree):
    world.git("commit", "--allow-empty", "-qm", "Work", cwd=worktree)
    world.git("merge", "-q", "t-1")
    assert world.json("close", ID, "--force")["kept"] == ["branch"]


def test_each_kind_of_unsaved_work_is_named_and_force_saves_it_all(world, worktree):
    world.git("switch", "-q", "--detach", cwd=worktree)
    world.git("commit", "--allow-empty", "-qm", "Stray", cwd=worktree)
    stray = world.git("rev-parse", "HEAD", cwd=worktree)
    world.write(worktree / "README.md", "staged")
    world.git("add", "README.md", cwd=worktree)
    world.write(worktree / "README.md", "edited")
    world.write(worktree / "new dir/-n ü*.txt", "untracked")
    (worktree / "src/app.py").unlink()
    refusal = world.run("close", ID, code=1).stderr
    assert all(name in refusal for name in ("README.md", "new dir/-n ü*.txt", "src/app.py", stray[:12]))
    assert (world.markers(), len(world.panes())) == ([ID], 1)
    (ref,) = world.json("close", ID, "--force")["saved"]
    saved = [
        world.git("show", f"{ref}{name}") for name in (":README.md", "^2:README.md", ":new dir/-n ü*.txt")
    ]
    assert saved == ["edited", "staged", "untracked"]
    assert (world.git("rev-parse", f"{ref}^"), worktree.exists()) == (stray, False)


def test_work_in_a_nested_repository_is_saved_too(world, worktree):
    world.write(worktree / "vendor/lib.py", "committed")
    for args in (["init", "-q"], ["add", "."], ["commit", "-qm", "Inner"]):
        world.git(*args, cwd=worktree / "vendor")
    world.write(worktree / "vendor/loose.py", "loose")
    assert "vendor" in world.run("close", ID, code=1).stderr
    nested = world.json("close", ID, "--force")["saved"][1]
    assert [world.git("show", f"{nested}:{name}.py") for name in ("lib", "loose")] == ["committed", "loose"]


def test_keep_frees_the_claim_and_leaves_the_files(world, worktree):
    world.write(worktree / "draft.txt", "mine")
    assert world.json("close", ID, "--keep")["kept"] == ["pane", "worktree", "branch"]
    assert (world.markers(), (worktree / "draft.txt").read_text()) == ([], "mine")
    assert "another agent" in world.json("send", world.ticket())["warnings"][0]


def test_all_are_closed_or_none(world, worktree):
    world.model.script(Hold())
    world.run("send", world.ticket("T-2"))
    assert "working" in world.run("close", ID, "builder-t-2", code=1).stderr
    assert len(world.markers()) == 2
    world.run("close", ID, "builder-t-2", "--force")
    assert (world.markers(), world.watchers()) == ([], [])


def test_a_pane_and_a_worktree_that_were_there_before_stay(world, pane, live):
    world.write(world.worktree() / "draft.txt", "mine")
    assert world.json("close", live)["kept"] == ["pane", "worktree", "branch"]
    assert world.tmux("display", "-p", "-t", pane, "#{@dispatch_state}") == ""


def test_a_deleted_worktree_is_no_dead_end(world, worktree):
    shutil.rmtree(worktree)
    assert world.json("status", ID)["dirty"] is False
    assert "deleted" in world.run("say", ID, "still there?", code=3).stderr
    world.run("close", ID)
    assert world.git("worktree", "list").count("\n") == 0
    world.run("send", world.ticket(), "--wait")


@pytest.mark.parametrize("folder_deleted", [False, True])
def test_a_commit_left_behind_on_no_branch_is_named_and_saved(world, worktree, folder_deleted):
    world.git("switch", "-q", "--detach", cwd=worktree)
    world.git("commit", "--allow-empty", "-qm", "Left behind", cwd=worktree)
    world.git("switch", "-q", "t-1", cwd=worktree)
    if folder_deleted:
        shutil.rmtree(worktree)
    assert "no branch" in world.run("close", ID, code=1).stderr
    (ref,) = world.json("close", ID, "--force")["saved"]
    assert "Left behind" in world.git("log", "--format=%s", ref)


def saved_by_force(world, named):
    """Every change that the saved refs hold, once a plain `close` has refused and named `named`."""
    assert named in world.run("close", ID, code=1).stderr
    return world.git("log", "-p", "-m", *world.json("close", ID, "--force")["saved"])


def test_a_folder_that_is_older_than_the_worktree_is_work_too(world):
    world.write(world.root / "drafts/design.md", "precious")
    worktree = Path(world.json("send", world.ticket(), "--wait")["worktree"])
    (world.root / "drafts").rename(worktree / "drafts")
    assert world.json("status", ID)["dirty"]
    assert "+precious" in saved_by_force(world, "drafts/design.md")


def test_a_file_in_a_submodule_that_was_never_fetched(world):
    world.add_submodule()
    world.git("submodule", "-q", "deinit", "--all")
    worktree = Path(world.json("send", world.ticket(), "--wait")["worktree"])
    world.write(worktree / "vendor/lib/new.py", "precious")
    assert "+precious" in saved_by_force(world, "vendor/lib/new.py")


@pytest.mark.slow
def test_a_commit_left_behind_in_a_submodule(world):
    world.add_submodule()
    world.config(setup="git submodule update --init")
    world.run("send", world.ticket(), "--wait")
    world.run("close", ID)
    worktree = Path(world.json("send", world.ticket(), "--wait")["worktree"])
    world.git("commit", "--allow-empty", "-qm", "Left behind", cwd=worktree / "vendor/lib")
    world.git("submodule", "update", cwd=worktree)
    assert "Left behind" in saved_by_force(world, "in vendor/lib")


@pytest.mark.parametrize("mark", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_git_was_told_to_overlook_unless_setup_made_it(world, mark):
    world.config(setup=f"git update-index {mark} README.md && echo local > README.md")
    world.run("send", world.ticket(), "--wait")
    assert world.json("close", ID)["saved"] == []
    worktree = Path(world.json("send", world.ticket(), "--wait")["worktree"])
    world.write(worktree / "README.md", "precious")
    assert "+precious" in saved_by_force(world, "README.md")


@pytest.mark.parametrize("unfinished", ["rebase --autostash --exec false", "merge --autostash --no-commit"])
def test_edits_that_an_unfinished_rebase_or_merge_put_aside(world, worktree, unfinished):
    for checkout in (worktree, world.repo):
        world.git("commit", "--allow-empty", "-qm", checkout.name, cwd=checkout)
    world.write(worktree / "README.md", "precious")
    world.sh("sh", "-c", f"git {unfinished} main; ! grep precious README.md", cwd=worktree)
    assert "+precious" in saved_by_force(world, "no branch")


def test_an_output_whose_copy_is_gone_is_copied_again_and_at_last_saved(world):
    world.model.script(Write(world.trees / f"{ID}/out.md", "precious"))
    world.run("send", world.ticket(output_path="out.md"), "--wait")
    (world.repo / "out.md").unlink()
    world.run("say", ID, "go on", "--wait")
    (world.repo / "out.md").unlink()
    (ref,) = world.json("close", ID)["saved"]
    assert world.git("show", f"{ref}:out.md") == "precious"


def test_a_worktree_that_was_deleted_and_then_written_to(world, worktree):
    shutil.rmtree(worktree)
    world.write(worktree / "src/t-1.py", "precious")
    assert "+precious" in saved_by_force(world, "src/t-1.py")
    world.run("send", world.ticket(), "--wait")


def test_an_agent_is_ended_even_if_its_socket_was_deleted(world, worktree):
    next(world.root.glob("tmux-*/default")).unlink()
    assert "kill -USR1" in world.run("say", ID, "hello", code=3).stderr
    world.run("close", ID)
    assert not [process for process in world.processes() if "claude" in process.name()]


@pytest.mark.slow
def test_a_wait_outlasts_the_close_of_one_of_its_dispatches(world, worktree):
    world.config(notify=f"cat >> {world.root}/notices")
    world.model.script(hold := Hold())
    world.run("send", world.ticket("T-2"))
    waits = [
        world.spawn("wait", "--json", *args)
        for args in (["--all", "--any", "--changed"], [ID, "builder-t-2"])
    ]
    for wait in waits:
        until(partial(has_ledger_open, wait))
    # Long enough to be seen with its pane gone.
    world.write(world.repo / ".git/hooks/reference-transaction", "#!/bin/sh\nsleep 0.6\n").chmod(0o755)
    world.run("close", ID)
    hold.release()
    told = [[(one["id"], one["state"]) for one in json.loads(wait.communicate()[0])] for wait in waits]
    assert told == [[("builder-t-2", "done")], [(ID, "done"), ("builder-t-2", "done")]]
    assert '"gone"' not in (world.root / "notices").read_text()


def test_a_turn_that_is_closed_while_it_runs_is_gone_to_its_wait(world):
    world.model.script(Hold())
    world.run("send", world.ticket())
    until(partial(has_ledger_open, wait := world.spawn("wait", "--json", ID)))
    world.run("close", ID, "--force")
    assert (json.loads(wait.communicate()[0])["detail"], wait.returncode) == ("closed meanwhile", 5)


def has_ledger_open(command):
    return any("ledger" in file.path for file in psutil.Process(command.pid).open_files())


@pytest.mark.slow
def test_a_shallow_submodule_is_no_work_but_a_tagged_commit_in_it_is(world):
    world.add_submodule()
    world.git("config", "-f", ".gitmodules", "submodule.vendor/lib.url", (world.root / "library").as_uri())
    world.git("commit", "-qam", "Fetch it as from a server")
    world.git("submodule", "-q", "deinit", "--all")
    world.git("commit", "--allow-empty", "-qm", "Newer", cwd=world.root / "library")
    world.config(setup="git submodule update --init --depth 1")
    world.run("send", world.ticket(), "--wait")
    world.run("close", ID)
    worktree = Path(world.json("send", world.ticket(), "--wait")["worktree"])
    world.sh("sh", "-c", "git commit --allow-empty -qm Tagged && git tag v2", cwd=worktree / "vendor/lib")
    world.git("commit", "-qam", "Bump", cwd=worktree)
    assert "Tagged" in saved_by_force(world, "in vendor/lib")


def test_a_commit_that_was_only_visited_and_then_rewritten_is_no_loss(world, worktree):
    visit = "git checkout -q --detach && git checkout -q t-1"
    commit = "git commit --allow-empty -q"
    world.sh("sh", "-c", f"{commit} -m Work && {visit} && {commit} --amend -m Better", cwd=worktree)
    assert world.json("close", ID)["saved"] == []


def test_what_setup_left_running_ends_with_its_worktree(world):
    world.config(setup="tail -f /dev/null &")
    world.run("send", world.ticket(), "--wait")
    assert any("tail" in process.cmdline() for process in world.processes())
    world.run("close", ID)
    until(lambda: not world.processes())
