"""`run`: a backlog gets to its target with nobody there."""

import json
import signal

import pytest
from rig.backlogs import NO_BUG, backlog, builds, commit, outcomes, read_until, script, subjects, told
from rig.model import Fail, Hold, Say, Shell, Write
from rig.world import until

from dispatcher.store.locks import lock_path
from dispatcher.system.files import first_free
from dispatcher.system.git import Repo

RESEARCH = {
    "thread_id": "R",
    "role": "a historian",
    "criteria": ["Sources."],
    "output_path": "notes/r.md",
    "tool_quota": 9,
    "write_budget": 2,
    "pacing_instruction": "Write now.",
}


@pytest.fixture(autouse=True)
def project(world):
    world.role("builder", delivers="commits")
    world.config(checks={"tests": NO_BUG})


def test_tickets_land_in_order_each_from_the_tip_and_a_repeat_does_nothing(world):
    builds(world, "A")
    builds(world, "B", command="cp src/a.py src/b.py")
    builds(world, "C", command="cat src/b.py >> src/a.py")
    shares_files = {"ticket": "C", "footprint": ["src/a.py", "src/b.py"]}
    file = backlog(world, {"ticket": "B", "after": ["A"]}, shares_files, "A")
    results = world.json("run", file)
    assert subjects(world) == ["A", "B", "C"]
    assert results[1] == {
        "ticket": "C",
        "id": "builder-c",
        "outcome": "landed",
        "landed": world.git("rev-parse", "main"),
        "detail": "",
    }
    assert (world.markers(), world.git("branch", "--format=%(refname:short)")) == ([], "main")
    requests = len(world.model.requests)
    assert world.json("run", file) == results
    assert len(world.model.requests) == requests


@pytest.mark.parametrize(
    ("second", "said"),
    [
        ({"ticket": "B", "after": ["Z"]}, "'Z' is no ticket"),
        ({"ticket": "B", "after": ["B"]}, "cycle: builder-b after builder-b"),
        ({"ticket": "B", "spec": "TBD"}, "placeholder"),
        ({"ticket": "B", "base": "HEAD"}, "--onto"),
        ("A", "belong to builder-a"),
    ],
)
def test_one_finding_starts_nothing(world, second, said):
    assert said in world.run("run", backlog(world, "A", second), code=1).stderr
    assert (world.markers(), world.model.requests) == ([], [])


def test_with_no_checks_it_has_to_be_told_so(world):
    world.config()
    builds(world, "A")
    file = backlog(world, "A")
    assert "--unchecked" in world.run("run", file, code=1).stderr
    assert outcomes(world.json("run", file, "--unchecked")) == {"A": "landed"}


def test_a_red_target_starts_nothing(world):
    world.config(checks={"tests": "false"})
    assert "main fails its checks" in world.run("run", backlog(world, "A"), code=1).stderr
    assert world.model.requests == []


def test_a_dry_run_gives_the_order_and_why_each_waits(world):
    file = backlog(
        world, "A", {"ticket": "B", "footprint": ["**"]}, {"ticket": "D", "after": ["C"]}, "C", "E"
    )
    found = [(one["ticket"], one["detail"]) for one in world.json("run", file, "--dry-run", "--max", 2)]
    assert found == [
        ("C", "it starts at once"),
        ("A", "it starts at once"),
        ("B", "its footprint overlaps builder-c"),
        ("D", "its footprint overlaps builder-b"),
        ("E", "its footprint overlaps builder-b"),
    ]
    assert not (world.state / "ledger.sqlite").exists()


def test_what_is_wrong_with_the_work_goes_back_to_its_agent(world):
    script(world, "A", Shell("echo A > src/a.py"), Say("Done."), commit("true", "A"))
    builds(world, "B", commit("git checkout main README.md"), command="echo B | tee src/b.py > README.md")
    builds(world, "C", commit("echo C > src/c.py"), command="echo BUG > src/c.py")
    assert set(outcomes(world.json("run", backlog(world, "A", "B", "C"))).values()) == {"landed"}
    assert "left changes uncommitted: src/a.py" in told(world, "A")
    assert "outside the footprint: README.md" in told(world, "B")
    assert "src/c.py:BUG" in told(world, "C")


def test_a_conflict_goes_back_too(world):
    hold = Hold(commit("echo A > src/a.py", "A"))
    script(world, "A", hold, Say("Built."), commit("git merge main; echo both > src/a.py"))
    run = world.spawn("run", backlog(world, "A"))
    until(hold.reached.is_set)
    world.write(world.repo / "src/a.py", "theirs\n")
    world.sh("sh", "-c", "git add src && git commit -qm Theirs")
    hold.release()
    assert "1 landed." in run.communicate()[0]
    assert "conflicts with main" in told(world, "A")
    assert (world.repo / "src/a.py").read_text() == "both\n"


def test_a_reviews_findings_go_back_and_the_mended_work_is_reviewed_again(world):
    builds(world, "A", commit("echo better > src/a.py", "Mend"))
    script(world, "A", Say("Verdict: changes. Name it better."), Say("Verdict: ready."), role="reviewer")
    world.run("run", backlog(world, "A"), "--review")
    assert "Name it better." in told(world, "A")
    assert subjects(world) == ["A", "Mend"]
    assert [one["verdict"] for one in world.json("audit") if one["event"] == "land"] == ["ready"]
    assert (world.markers(), world.git("status", "--porcelain")) == ([], "")


@pytest.mark.parametrize(
    ("review", "said"), [("It is a file.", "gave no verdict"), ("Verdict: changes.", "changed nothing")]
)
def test_work_that_no_reviewer_has_passed_does_not_land(world, review, said):
    builds(world, "A")
    script(world, "A", Say(review), role="reviewer")
    (result,) = world.json("run", backlog(world, "A"), "--review", code=5)
    assert said in result["detail"]
    assert subjects(world) == []


def test_one_bad_ticket_stops_only_what_needs_it_and_is_picked_up_once_mended(world):
    script(world, "A", Say("Which database?"), commit("echo A > src/a.py", "A"))
    builds(world, "B")
    builds(world, "C")
    file = backlog(world, "C", "A", {"ticket": "B", "after": ["A"]})
    lines = world.run("run", file, "--max", 1, code=5).stdout.splitlines()
    assert lines[0].startswith("builder-a: needs-you: it changed nothing")
    assert lines[1] == "builder-b: queued: it comes after builder-a, which needs you"
    assert subjects(world) == ["C"]
    world.run("say", "builder-a", "SQLite.")
    world.run("run", file)
    assert subjects(world) == ["C", "A", "B"]


def test_retries_are_shared_and_stored(world):
    world.config(checks={"tests": NO_BUG}, retries=1)
    builds(world, "A", commit("echo A | tee src/a.py > README.md"), command="echo BUG > src/a.py")
    file = backlog(world, "A")
    for _ in range(2):
        assert "out of retries" in world.json("run", file, code=5)[0]["detail"]
    assert world.json("status", "builder-a", code=None)["turn"] == 2


def test_after_three_in_a_row_nothing_new_starts(world):
    results = world.json("run", backlog(world, *"ABCD"), "--max", 1, code=5)
    assert list(outcomes(results).values()) == ["needs-you", "needs-you", "needs-you", "queued"]
    assert "in a row" in results[3]["detail"]


def test_a_branch_that_the_backlog_did_not_make_is_left_alone(world):
    world.git("branch", "a")
    assert "did not make it" in world.json("run", backlog(world, "A"), code=5)[0]["detail"]
    assert world.model.requests == []


def test_a_dispatch_outside_the_backlog_is_not_waited_for(world):
    builds(world, "X", command="touch src/a.py")
    world.run("send", world.ticket("X", footprint=["src/a.py"]), "--wait")
    builds(world, "A")
    builds(world, "B")
    file = backlog(world, "A", {"ticket": "B", "after": ["X"]})
    assert all("builder-x" in result["detail"] for result in world.json("run", file, code=6))
    world.run("land", "builder-x")
    assert outcomes(world.json("run", file)) == {"A": "landed", "B": "landed"}


@pytest.mark.parametrize("kind", ["typed", "text"])
def test_onto_makes_the_branch_and_research_is_an_input_of_what_follows(world, kind):
    world.model.script(Say("I forgot."), Write("notes/r.md", "Found.\n"), when="Thread-Id: R")
    builds(world, "A", command="cp notes/r.md src/a.py")
    builds(world, "T-1", command="cp src/a.py src/t-1.py")
    files = [backlog(world, RESEARCH, {"ticket": "A", "after": ["R"]}), world.ticket(after=["A", "R"])]
    if kind == "text":
        files[1] = world.brief(spec="copy it.\nAfter: A, R")
    assert outcomes(world.json("run", *files, "--onto", "night")) == {
        "R": "done",
        "A": "landed",
        "T-1": "landed",
    }
    assert (subjects(world), subjects(world, "night")) == ([], ["A", "T-1"])
    assert world.git("show", "night:src/t-1.py") == "Found."
    assert "Base: night" in told(world, "T-1")
    assert "Inputs: " in told(world, "T-1")
    world.run("run", *files, "--onto", "night")


def test_no_land_stops_at_done_and_a_later_run_lands_even_what_was_closed(world):
    builds(world, "A")
    builds(world, "B")
    file = backlog(world, "A", {"ticket": "B", "after": ["A"]})
    assert outcomes(world.json("run", file, "--no-land")) == {"A": "done", "B": "queued"}
    world.run("close", "builder-a")
    world.run("run", file)
    assert subjects(world) == ["A", "B"]
    assert world.model.copies("Build A.") == 1


def test_a_landed_ticket_is_known_after_a_rebase_but_not_with_another_spec(world):
    builds(world, "A")
    world.run("run", backlog(world, "A"))
    world.git("commit", "--amend", "-qm", "Reworded")
    assert outcomes(world.json("run", backlog(world, "A"))) == {"A": "landed"}
    (result,) = world.json("run", backlog(world, {"ticket": "A", "spec": "Other work."}), code=5)
    assert "another spec" in result["detail"]


@pytest.mark.slow
def test_a_passing_error_is_retried_and_another_is_not(world):
    script(world, "A", Fail(529), commit("echo A > src/a.py", "A"))
    script(world, "B", Fail(400))
    assert outcomes(world.json("run", backlog(world, "A", "B"), code=5)) == {"A": "landed", "B": "needs-you"}


@pytest.mark.slow
def test_a_silent_turn_is_told_to_go_on_once(world):
    world.config(checks={"tests": NO_BUG}, stall_after="2s")
    script(world, "A", Shell("true"), Hold(), commit("echo A > src/a.py", "A"))
    script(world, "B", Shell("true"), Hold(), Shell("true"), Hold())
    results = world.json("run", backlog(world, "A", "B"), code=5)
    assert outcomes(results) == {"A": "landed", "B": "needs-you"}
    assert told(world, "B").count("no sign of life") == 1


def test_after_a_reboot_the_same_command_carries_on(world):
    hold = Hold()
    script(world, "A", Shell("echo A > src/a.py"), hold, commit("true", "A"))
    file = backlog(world, "A")
    run = world.spawn("run", file)
    until(hold.reached.is_set)
    world.reboot()
    run.communicate()
    assert outcomes(world.json("run", file)) == {"A": "landed"}
    assert world.model.copies("Build A.") == 1


def test_ctrl_c_and_the_timeout_leave_the_agent_at_work_and_two_at_once_land_it_once(world):
    hold = Hold(commit("echo A > src/a.py", "A"))
    script(world, "A", hold)
    file = backlog(world, "A")
    run = world.spawn("run", file)
    until(hold.reached.is_set)
    run.send_signal(signal.SIGINT)
    assert "carries on" in run.communicate()[1]
    assert outcomes(world.json("run", file, "--timeout", 0, code=7)) == {"A": "running"}
    both = [world.spawn("run", file, "--json") for _ in range(2)]
    hold.release()
    assert [outcomes(json.loads(run.communicate()[0])) for run in both] == [{"A": "landed"}] * 2
    assert subjects(world) == ["A"]


def test_a_folder_is_read_without_the_spec_that_lies_in_it(world):
    folder = world.root / "shaped"
    world.write(folder / "spec.md", "# The plan\nBase: whatever suits.\n")
    world.write(folder / "tickets/a.yaml", world.ticket("A").read_text())
    world.write(folder / "tickets/b.md", world.brief("B").read_text())
    assert list(outcomes(world.json("run", folder, folder / "tickets/a.yaml", "--dry-run"))) == ["A", "B"]


@pytest.mark.slow
def test_a_commit_that_is_made_while_the_landing_waits_does_not_land_unreviewed(world):
    builds(world, "A", commit("echo more >> src/a.py", "Unreviewed"))
    verdict = Hold(Say("Verdict: ready."))
    script(world, "A", verdict, Say("It is a file."), role="reviewer")
    run = world.spawn("run", backlog(world, "A"), "--review")
    until(verdict.reached.is_set)
    with first_free([lock_path(Repo.discover(world.repo), "land")], lambda: None):
        verdict.release()
        read_until(run, "builder-a: landing")
        world.run("say", "builder-a", "Add more.")
        world.await_state("builder-a", "done")
    run.communicate(timeout=60)
    assert (run.returncode, subjects(world)) == (5, [])


def test_what_landed_elsewhere_does_not_count_for_after(world):
    world.git("branch", "old")
    builds(world, "A")
    world.run("run", backlog(world, "A"))
    later = backlog(world, {"ticket": "B", "after": ["A"]}, file="later.yaml")
    assert "after builder-a" in world.json("run", later, "--onto", "old", code=6)[0]["detail"]


def test_a_dispatch_holds_what_it_was_granted_besides_its_ticket(world):
    world.run("run", backlog(world, "A"), code=5)
    world.run("say", "builder-a", "--add-footprint", "src/b.py", code=None)
    assert outcomes(world.json("run", backlog(world, "A", "B"), code=5)) == {"A": "needs-you", "B": "queued"}


def test_the_reviewer_of_work_that_a_person_lands_is_closed(world):
    hold = Hold()
    builds(world, "A")
    script(world, "A", hold, role="reviewer")
    run = world.spawn("run", backlog(world, "A"), "--review")
    until(hold.reached.is_set)
    world.run("land", "builder-a")
    assert "1 landed." in run.communicate()[0]
    assert world.markers() == []
