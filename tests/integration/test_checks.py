"""`done` on evidence: commits that are owed, the project's checks, and a failure that goes back."""

import json
import os
import signal
from pathlib import Path

import pytest
import yaml
from rig.model import Hold, Say, Shell, Write
from rig.world import until

ID = "builder-t-1"
NO_BUG = "! grep -r BUG src"


def commit(text, path="src/t-1.py"):
    return Shell(f"echo {text} > {path} && git add -A && git commit -qm Work")


def runs(world):
    return len((world.root / "runs").read_text().splitlines())


def counted(world, command="true"):
    return f"echo ran >> {world.root}/runs; {command}"


def gated(world, then="true"):
    """A check that waits until the test lets it go."""
    return counted(world, f"until [ -e {world.root}/go ]; do sleep 0.02; done; {then}")


def await_runs(world, count):
    until(lambda: (world.root / "runs").exists() and runs(world) == count)


def is_running(world, word):
    return any(word in process.cmdline() for process in world.processes() if process.status() != "zombie")


@pytest.fixture(autouse=True)
def builder_owes_commits(world):
    world.role("builder", delivers="commits")


def test_a_builder_that_commits_nothing_is_incomplete(world):
    detail = world.json("send", world.ticket(), "--wait", code=5)["detail"]
    assert detail.startswith("t-1 has no commit that main lacks; its reply may be a question")


def test_a_builder_that_leaves_an_edit_uncommitted_is_incomplete_but_not_for_its_output(world):
    world.model.script(commit("one"), Shell("echo two > src/t-1.py; echo report > out.md"))
    detail = world.json("send", world.ticket(output_path="out.md"), "--wait", code=5)["detail"]
    assert detail.startswith("it left changes uncommitted: src/t-1.py;")


def test_solo_owes_a_commit_since_the_send(world):
    world.role("solo", delivers="commits")
    assert "made no commit" in world.json("send", world.ticket(role="solo"), "--wait", code=5)["detail"]
    world.model.script(commit("one"))
    world.run("say", "solo-t-1", "go on", "--wait")


def test_a_turn_is_checking_until_its_checks_have_passed(world):
    world.config(checks={"tests": gated(world), "e2e": {"run": "false", "at": "land"}})
    world.model.script(commit("one"))
    world.run("send", world.ticket())
    await_runs(world, 1)
    assert world.json("wait", ID, "--timeout", 0.1, code=7)["state"] == "checking"
    world.run("say", ID, "more", code=3)
    world.run("close", ID, code=1)
    (world.root / "go").touch()
    (result,) = world.json("wait", ID)["checks"]
    assert (result["name"], result["passed"], result.keys()) == (
        "tests",
        True,
        {"name", "passed", "seconds", "log"},
    )


def test_a_failure_goes_back_to_the_agent_with_no_command_running(world):
    world.config(checks={"tests": NO_BUG}, notify=f"cat >> {world.root}/notices")
    world.model.script(commit("BUG"), Say("All tests pass."), commit("fixed"))
    world.run("send", world.ticket())
    until(lambda: (world.root / "notices").exists() and '"done"' in (world.root / "notices").read_text())
    assert world.model.copies("src/t-1.py:BUG") == 1
    notices = [json.loads(line) for line in (world.root / "notices").read_text().splitlines()]
    ends = [(one["turn"], one["state"], one["retrying"]) for one in notices if one["checks"]]
    assert ends == [(1, "incomplete", True), (2, "done", False)]


def test_retries_are_bounded_and_only_a_callers_say_starts_them_again(world):
    world.config(checks={"tests": NO_BUG})
    world.model.script(*(step for number in range(6) for step in (commit(f"BUG{number}"), Say("Done."))))
    final = world.json("send", world.ticket(retries=1), "--wait", code=5)
    assert (final["turn"], final["retrying"]) == (2, False)
    assert world.json("say", ID, "Try again.", "--wait", code=5)["turn"] == 4


def test_a_turn_that_changed_nothing_is_checked_again_but_not_sent_back_again(world):
    world.config(checks={"tests": counted(world, NO_BUG)})
    world.model.script(commit("BUG"))
    assert world.json("send", world.ticket(), "--wait", code=5)["turn"] == 2
    assert runs(world) == 2


def test_a_turn_that_a_person_typed_is_not_sent_back(world):
    world.config(checks={"tests": NO_BUG})
    world.model.script(commit("fine"), Say("Done."), commit("BUG"))
    pane = world.json("send", world.ticket(), "--wait")["pane"]
    world.type(pane, "break it")
    world.press(pane, "Enter")
    until(lambda: world.json("status", ID)["turn"] == 2)
    assert world.json("wait", ID, code=5)["turn"] == 2


def test_a_persons_draft_is_left_alone_and_the_failure_is_final(world):
    world.config(checks={"tests": gated(world, "false")})
    world.model.script(commit("one"))
    pane = world.json("send", world.ticket())["pane"]
    await_runs(world, 1)
    world.type(pane, "my draft")
    (world.root / "go").touch()
    assert "not sent back" in world.json("wait", ID, code=5)["detail"]
    assert "my draft" in world.screen(pane)


def test_output_goes_back_as_inert_text_and_its_log_is_bounded(world):
    noise = r"head -c 3000000 /dev/zero | tr '\0' x; printf '\n\033[31mred\033[201~\r/clear @README.md ```\n'"
    world.config(checks={"tests": f"{noise}; false"}, retries=1)
    world.model.script(commit("one"))
    final = world.json("send", world.ticket(), "--wait", code=5)
    assert r"/clear \@README.md ```" + "\n````" in world.model.requests[-1].text
    assert "\x1b" not in world.model.requests[-1].text
    assert Path(final["checks"][0]["log"]).stat().st_size < 1_100_000


def test_a_pass_is_remembered_for_its_tree_and_check_runs_afresh(world):
    world.config(checks={"tests": counted(world, f"test ! -e {world.root}/broken")})
    world.model.script(commit("one"))
    world.run("send", world.ticket(), "--wait")
    world.run("say", ID, "thanks", "--wait")
    assert runs(world) == 1
    (world.root / "broken").touch()
    assert world.json("check", ID, code=5)["turn"] == 2
    (world.root / "broken").unlink()
    assert world.json("check", ID)["state"] == "done"


def test_what_a_check_creates_is_not_the_agents_and_does_not_keep_it_from_closing(world):
    world.config(checks={"tests": "echo $$ > coverage.xml"})
    world.model.script(commit("one"))
    world.run("send", world.ticket(), "--wait")
    assert not world.json("status", ID)["dirty"]
    world.run("check", ID)
    world.run("say", ID, "thanks", "--wait")
    world.run("close", ID)


def test_an_edit_during_a_check_voids_it_once(world):
    world.config(checks={"tests": gated(world)})
    world.model.script(commit("one"))
    world.run("send", world.ticket())
    await_runs(world, 1)
    world.write(world.trees / ID / "README.md", "a person's")
    (world.root / "go").touch()
    world.run("wait", ID)
    assert runs(world) == 2


def test_a_check_that_keeps_editing_a_tracked_file_fails_naming_it(world):
    world.config(checks={"tests": "echo more >> README.md"}, retries=0)
    world.model.script(commit("one"))
    assert "changed README.md" in world.json("send", world.ticket(), "--wait", code=5)["detail"]


def test_the_replacement_of_a_killed_watcher_takes_the_agents_environment(world):
    world.config(checks={"tests": gated(world, f"echo $WHOSE >> {world.root}/whose")})
    world.model.script(commit("one"))
    sent = world.json("send", world.ticket(), env={"WHOSE": "sender"})
    await_runs(world, 1)
    os.kill(sent["watcher_pid"], signal.SIGKILL)
    until(lambda: not world.watchers())
    assert world.json("status", ID, env={"WHOSE": "looker"})["checks"] == []
    await_runs(world, 2)
    (world.root / "go").touch()
    world.run("wait", ID)
    world.run("check", ID, env={"WHOSE": "caller"})
    assert (world.root / "whose").read_text().split() == ["sender", "caller"]


def test_the_timeout_ends_a_check_and_all_its_children(world):
    daemon = "python3 -c 'import os, signal; os.setsid(); signal.pause()' own-session"
    world.config(checks={"tests": f"{daemon} & tail -f /dev/null"}, check_timeout=1, retries=0)
    world.model.script(commit("one"))
    assert "check_timeout" in world.json("send", world.ticket(), "--wait", code=5)["detail"]
    until(lambda: not is_running(world, "own-session") and not is_running(world, "tail"))


def test_a_forced_close_ends_a_running_check(world):
    world.config(checks={"tests": counted(world, "tail -f /dev/null")})
    world.model.script(commit("one"))
    world.run("send", world.ticket())
    await_runs(world, 1)
    world.run("close", ID, "--force")
    until(lambda: not is_running(world, "tail"))


def test_a_command_that_cannot_be_run_is_reported_and_not_sent_back(world):
    world.config(checks={"tests": "no-such-program"})
    world.model.script(commit("one"))
    final = world.json("send", world.ticket(), "--wait", code=5)
    assert (final["turn"], "exit 127" in final["detail"]) == (1, True)


def test_no_more_than_max_checks_run_at_once(world):
    world.config(
        checks={"tests": f"mkdir {world.root}/one && {gated(world)} && rmdir {world.root}/one"}, max_checks=1
    )
    for name in ("T-1", "T-2"):
        world.model.script(commit("one", f"src/{name.lower()}.py"), when=f"Build {name}.")
        world.run("send", world.ticket(name, retries=0))
        world.await_state(f"builder-{name.lower()}", "checking")
    (world.root / "go").touch()
    world.run("wait", "--all")


def test_commands_come_only_from_the_main_checkouts_config(world):
    world.config(checks={"tests": "false"}, retries=0)
    loosen = Shell("mkdir .dispatch; echo 'checks: {tests: exit 0}' > .dispatch/config.yaml")
    world.model.script(loosen, commit("one"))
    assert "failed with exit 1" in world.json("send", world.ticket(), "--wait", code=5)["detail"]


def test_must_pass_fails_at_the_start_and_passes_at_the_end(world):
    world.config(checks={"exists": counted(world, 'for file in "$@"; do test -e "$file" || exit 1; done')})
    world.model.script(hold := Hold(commit("one", "'src/a $(b).py'")))
    world.run("send", world.ticket(footprint=["src/**"], must_pass=["exists 'src/a $(b).py'"]))
    assert runs(world) == 1
    hold.release()
    assert [one["name"] for one in world.json("wait", ID)["checks"]] == ["exists 'src/a $(b).py'", "exists"]


def test_a_must_pass_that_passes_already_is_refused_and_rolled_back(world):
    world.config(checks={"exists": 'test -e "$@"'})
    refusal = world.json("send", world.ticket(must_pass=["exists README.md"]), code=1)
    assert [finding["rule"] for finding in refusal["findings"]] == ["already-passes"]
    assert (world.markers(), world.model.requests, world.git("branch", "--list", "t-1")) == ([], [], "")
    world.run("send", world.ticket(must_pass=["exists README.md"], genre="chore"))


def test_a_must_pass_whose_command_cannot_be_run_is_no_proof(world):
    world.config(checks={"tests": 'no-such-program "$@"'})
    assert "no-such-program" in world.run("send", world.ticket(must_pass=["tests a"]), code=2).stderr
    assert world.markers() == []


def test_a_reviewer_is_told_all_and_gives_a_verdict(world):
    world.config(checks={"tests": "true"})
    world.model.script(commit("one"), Say("Done."), Shell("git rebase -q main"))
    world.run("send", world.ticket(criteria=["It retries."]), "--wait")
    world.git("commit", "--allow-empty", "-qm", "A colleague's")
    world.run("say", ID, "Rebase, as we discussed.", "--wait")
    world.run("new", "--role", "reviewer", "--from", ID, "-o", world.root / "review.yaml")
    world.model.script(
        Write(world.trees / "reviewer-t-1/reviews/t-1.md", "# Review\n\n**Verdict:** needs changes\n")
    )
    review = world.json("send", world.root / "review.yaml", "--wait")
    assert (review["verdict"], review["base_commit"]) == ("changes", world.git("rev-parse", "main"))
    told = world.model.requests[-1].text
    assert [words for words in ("It retries.", "Rebase, as we", "tests: passed") if words not in told] == []


def test_an_edit_during_one_check_voids_those_before_it_too(world):
    world.config(checks={"first": NO_BUG, "second": gated(world)}, retries=0)
    world.model.script(commit("one"))
    world.run("send", world.ticket())
    await_runs(world, 1)
    world.write(world.trees / ID / "src/t-1.py", "BUG")
    (world.root / "go").touch()
    assert "`first` failed" in world.json("wait", ID, code=5)["detail"]


def test_a_pass_does_not_count_once_an_untracked_file_of_the_agents_has_changed(world):
    world.config(checks={"tests": "! grep BUG out.md"}, retries=0)
    world.model.script(commit("one"), Shell("echo ok > out.md"), Say("Done."), Shell("echo BUG > out.md"))
    world.run("send", world.ticket(output_path="out.md"), "--wait")
    world.run("say", ID, "go on", "--wait", code=5)


def test_what_the_check_of_a_killed_watcher_created_does_not_keep_it_from_closing(world):
    world.config(checks={"tests": f"touch coverage.xml; {gated(world)}"})
    world.model.script(commit("one"))
    sent = world.json("send", world.ticket())
    await_runs(world, 1)
    os.kill(sent["watcher_pid"], signal.SIGKILL)
    until(lambda: not world.watchers())
    (world.root / "go").touch()
    world.run("wait", ID)
    world.run("close", ID)


def test_a_file_that_a_person_writes_during_a_check_is_saved_by_close(world):
    world.config(checks={"tests": gated(world)})
    world.model.script(commit("one"))
    world.run("send", world.ticket())
    await_runs(world, 1)
    world.write(world.trees / ID / "notes.txt", "precious")
    (world.root / "go").touch()
    world.run("wait", ID)
    world.run("close", ID)
    assert "precious" in world.git("log", "--all", "-p", "-m")


def test_interrupt_ends_the_checks_so_that_say_works(world):
    world.config(checks={"tests": counted(world, "sleep 600")})
    world.model.script(commit("one"), Say("Done."), Hold())
    world.run("send", world.ticket())
    await_runs(world, 1)
    assert world.json("interrupt", ID, code=None)["state"] == "interrupted"
    assert not is_running(world, "600")
    world.run("say", ID, "Something else.")


def test_check_makes_the_work_of_an_agent_that_is_gone_ready_to_land(world):
    world.config(checks={"tests": gated(world)})
    world.model.script(commit("one"))
    world.run("send", world.ticket())
    await_runs(world, 1)
    world.reboot()
    (world.root / "go").touch()
    world.run("check", ID, code=None)
    world.run("land", ID)


def test_check_names_a_worktree_that_is_deleted(world):
    world.config(checks={"tests": "true"})
    world.model.script(commit("one"))
    world.run("send", world.ticket(), "--wait")
    world.sh("rm", "-rf", world.trees / ID)
    assert "deleted or damaged" in world.run("check", ID, code=1).stderr


def test_must_pass_runs_after_the_checks_that_the_config_puts_before_it(world):
    world.config(
        checks={"build": "cp -r src dist", "tests": 'cd dist && ls "$@"'},
        retries=0,
    )
    world.model.script(commit("one"))
    world.run("send", world.ticket(must_pass=["tests t-1.py"]), "--wait")


@pytest.mark.parametrize("verb", ["send", "fleet"])
def test_ctrl_c_ends_the_proof_of_must_pass(world, verb):
    world.config(checks={"tests": counted(world, "sleep 600")})
    brief = world.ticket(must_pass=["tests"])
    if verb == "fleet":
        world.write(brief, yaml.safe_dump({"briefs": [yaml.safe_load(brief.read_text())]}))
    sender = world.spawn(verb, brief)
    await_runs(world, 1)
    sender.send_signal(signal.SIGINT)
    sender.wait(20)
    assert (world.markers(), is_running(world, "600")) == ([], False)


def test_the_proof_of_a_killed_sender_ends_with_its_rollback(world):
    world.config(checks={"tests": counted(world, "sleep 600")})
    sender = world.spawn("send", world.ticket(must_pass=["tests"]))
    await_runs(world, 1)
    sender.kill()
    sender.wait()
    world.run("send", world.ticket("T-2"))
    until(lambda: not is_running(world, "600"), timeout=10)


def test_a_reviewer_is_told_what_a_person_typed_but_not_what_we_sent_back(world):
    world.config(checks={"tests": NO_BUG})
    world.model.script(commit("BUG"), Say("Done."), commit("fixed"))
    pane = world.json("send", world.ticket(), "--wait")["pane"]
    world.type(pane, "Keep it short.")
    world.press(pane, "Enter")
    until(lambda: world.json("status", ID)["turn"] == 3)
    brief = world.run("new", "--role", "reviewer", "--from", ID).stdout
    assert "Keep it short." in brief
    assert "does not pass" not in brief


def test_a_must_pass_that_fails_only_for_editing_a_file_is_no_proof(world):
    world.config(checks={"tests": "echo more >> README.md"})
    assert "changed README.md" in world.run("send", world.ticket(must_pass=["tests"]), code=2).stderr
