import shutil
import time
from pathlib import Path

import pytest
from rig.model import Hold, Shell
from rig.world import until

ID = "builder-t-1"
COMMIT = "git add -A && git commit -qm Work"


def turn(world, command, code=0):
    world.model.script(Shell(command))
    return world.json("say", ID, "go on", "--wait", code=code)


def advance_main(world, name):
    world.write(world.repo / name, name)
    world.git("add", name)
    world.git("commit", "-qm", name)


def test_changes_outside_the_footprint_are_named_until_undone_or_granted(world):
    world.run("send", world.ticket(), "--wait")
    detail = turn(world, f"touch 'a b.txt' && {COMMIT} && rm README.md && touch src/t-1.py", code=5)["detail"]
    assert "README.md, a b.txt;" in detail
    assert turn(world, "true", code=5)["state"] == "incomplete"
    assert world.json("say", ID, "/compact", "--wait", code=5)["state"] == "incomplete"
    assert "a b.txt" not in turn(world, "git rm -q 'a b.txt' && git commit -qm Undo", code=5)["detail"]
    granted = world.json("say", ID, "--add-footprint", "README.md")
    assert (granted["state"], granted["commits"], granted["dirty"]) == ("done", 2, True)


@pytest.mark.parametrize(
    "catch_up", ["git rebase main", "git merge --no-edit main", "git pull --rebase . main"]
)
def test_other_peoples_commits_do_not_count(world, catch_up):
    world.git("switch", "-qc", "t-1")
    advance_main(world, "earlier-on-branch.txt")
    world.git("switch", "-q", "main")
    world.model.script(hold := Hold(Shell(f"touch src/t-1.py && {COMMIT} && {catch_up}")))
    world.run("send", world.ticket(base=world.git("rev-parse", "main")))
    advance_main(world, "theirs.txt")
    hold.release()
    done = world.json("wait", ID)
    assert (done["commits"], done["dirty"], Path(done["worktree"], "theirs.txt").exists()) == (1, False, True)
    advance_main(world, "later.txt")
    assert (
        "footprint: stray.txt;" in turn(world, f"touch stray.txt && {COMMIT} && {catch_up}", code=5)["detail"]
    )


def test_what_was_there_at_the_send_counts_only_if_the_agent_changes_it(world, pane):
    world.write(world.worktree() / "notes.txt", "mine")
    assert not world.json("send", world.brief(), "--pane", pane, "--wait")["dirty"]
    world.write(world.worktree() / "between-turns.txt", "mine")
    assert turn(world, "true")["state"] == "done"
    assert "footprint: notes.txt;" in turn(world, "echo more >> notes.txt", code=5)["detail"]


def test_a_promised_output_must_exist_and_never_overwrites_a_persons_file(world):
    assert "missing" in world.json("send", world.ticket(output_path="out/r.md"), "--wait", code=5)["detail"]
    assert "empty" in turn(world, "mkdir out && echo > out/r.md", code=5)["detail"]
    turn(world, "echo report > out/r.md")
    copy = world.repo / "out/r.md"
    assert copy.read_text() == "report\n"
    copy.write_text("edited by a person")
    assert "not copied" in turn(world, "echo second > out/r.md", code=5)["detail"]
    assert copy.read_text() == "edited by a person"
    assert "out/r.md" in world.run("close", ID, code=1).stderr


def test_quiet_time_grows_while_a_turn_hangs(world):
    world.model.script(Hold())
    world.run("send", world.ticket())
    assert until(lambda: world.json("status", ID)["quiet_s"] >= 1)


def test_work_on_another_branch_is_incomplete_and_counts_once_merged(world):
    world.run("send", world.ticket(), "--wait")
    assert (
        "branch side" in turn(world, f"git switch -qc side && touch stray.txt && {COMMIT}", code=5)["detail"]
    )
    merged = turn(world, "git switch -q t-1 && git merge --no-ff --no-edit side", code=5)
    assert ("footprint: stray.txt;" in merged["detail"], merged["commits"]) == (True, 1)


def test_a_persons_file_does_not_count_against_a_turn_that_they_type(world, pane, live):
    note = world.write(world.worktree() / "notes.txt", "mine")
    until(lambda: time.time() - note.stat().st_mtime > 0.1)
    world.type(pane, "thanks")
    world.press(pane, "Enter")
    until(lambda: world.json("status", ID)["turn"] == 2)
    assert world.json("wait", ID)["state"] == "done"


def test_a_file_that_git_calls_changed_from_its_checkout_on_is_not_the_agents(world):
    (world.repo / "dos.txt").write_bytes(b"line\r\n")
    advance_main(world, "other.txt")
    world.git("add", "dos.txt")
    world.write(world.repo / ".gitattributes", "*.txt text eol=lf\n")
    world.git("add", ".gitattributes")
    world.git("commit", "-qm", "Unnormalised")
    world.model.script(Shell("git status --short; git mv README.md MOVED.md"))
    assert "footprint: MOVED.md, README.md;" in world.json("send", world.ticket(), "--wait", code=5)["detail"]


@pytest.mark.parametrize(
    ("change", "named"), [("git mv src lib", "lib/app.py"), ("git rm -q --cached README.md", "README.md")]
)
def test_a_change_that_leaves_the_files_age_alone_counts(world, change, named):
    world.model.script(Shell(f"{change} && git commit -qm Work"))
    detail = world.json("send", world.ticket(footprint=["src/**"]), "--wait", code=5)["detail"]
    assert f"footprint: {named};" in detail


def test_a_merge_counts_only_for_what_the_agent_adds_to_it(world):
    world.run("send", world.ticket(footprint=["src/app.py"]), "--wait")
    advance_main(world, "src/app.py")
    advance_main(world, "theirs.txt")
    assert turn(world, f"echo mine > src/app.py && {COMMIT} && git merge main", code=5)["dirty"]
    resolved = turn(world, f"echo both > src/app.py && echo more >> README.md && {COMMIT}", code=5)
    assert "footprint: README.md;" in resolved["detail"]
    turn(world, f"git checkout main README.md && {COMMIT}")


def test_compacting_does_not_hide_what_an_interrupted_turn_left_undone(world):
    world.model.script(Shell("touch stray.txt"), hold := Hold())
    world.run("send", world.ticket())
    assert hold.reached.wait(30)
    world.run("interrupt", ID)
    assert "stray.txt" in world.json("say", ID, "/compact", "--wait", code=5)["detail"]


def test_discarding_what_setup_made_is_free_but_not_a_persons_edit(world):
    world.config(setup="echo changed >> README.md")
    world.model.script(Shell("git restore README.md"))
    sent = world.json("send", world.ticket(), "--wait")
    world.write(Path(sent["worktree"], "README.md"), "mine")
    assert "README.md" in turn(world, "git restore README.md", code=5)["detail"]


@pytest.mark.slow
def test_what_setup_built_in_a_submodule_hides_no_edit_there(world):
    world.add_submodule()
    world.config(setup="git submodule update --init && touch vendor/lib/built.o")
    world.run("send", world.ticket(), "--wait")
    world.run("close", ID)
    world.run("send", world.ticket(), "--wait")
    assert "vendor/lib" in turn(world, "echo more >> vendor/lib/src/a.py", code=5)["detail"]


def test_a_persons_commit_after_an_interrupt_is_not_the_agents(world):
    world.model.script(Shell("true"), hold := Hold())
    worktree = Path(world.json("send", world.ticket())["worktree"])
    assert hold.reached.wait(30)
    world.run("interrupt", ID)
    world.sh("sh", "-c", f"echo person >> README.md && {COMMIT}", cwd=worktree)
    assert turn(world, "true")["commits"] == 0


def test_what_setup_writes_in_a_worktree_that_resume_makes_again_is_not_the_agents(world):
    world.config(setup="echo $$ > built.txt")
    world.model.script(Shell("true"), hold := Hold())
    worktree = world.json("send", world.ticket())["worktree"]
    assert hold.reached.wait(30)
    world.reboot()
    shutil.rmtree(worktree)
    world.run("resume", ID)
    assert not turn(world, "true")["dirty"]
    world.run("close", ID)
