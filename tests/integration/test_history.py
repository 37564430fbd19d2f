"""`log`, `diff` and `prune`: a dispatch can be read back after it is closed."""

import hashlib
import json
from pathlib import Path

import pytest
from rig.backlogs import NO_BUG, backlog, builds, commit
from rig.model import Hold, Say, Shell
from rig.steps import ID, research
from rig.world import until

import dispatcher
from dispatcher.lifecycle.context import open_context
from dispatcher.model.events import Event, EventKind
from dispatcher.model.states import State

LINES = "".join(f"line {number}\n" for number in range(20))


def changed_lines(world, *args):
    lines = world.run("diff", *args).stdout.split("\n")
    return [line for line in lines if line.startswith(("+", "-")) and not line.startswith(("+++", "---"))]


def collect_garbage(world):
    world.git("reflog", "expire", "--expire=now", "--all")
    world.git("gc", "-q", "--prune=now")


@pytest.mark.slow
def test_landed_work_is_read_back_without_what_a_rebase_brought_in(world):
    world.role("builder", delivers="commits")
    world.config(checks={"tests": NO_BUG})
    world.write(world.repo / "src/app.py", LINES)
    world.git("commit", "-qam", "Lines")
    second = commit("git rebase -q main && echo second >> src/app.py")
    world.model.script(commit("echo first >> src/app.py"), Say("One \x1b[2J."), second, Say("Two."))
    world.run("send", world.ticket(footprint=["src/app.py"]), "--wait")
    world.write(world.repo / "src/app.py", f"theirs\n{LINES}")
    world.write(world.repo / "README.md", "Theirs.\n")
    world.git("commit", "-qam", "Theirs")
    world.run("say", ID, "Rebase.", "--wait")
    assert changed_lines(world, ID) == ["+first", "+second"]
    world.run("land", ID)
    collect_garbage(world)

    assert changed_lines(world, ID) == ["+first", "+second"]
    assert changed_lines(world, ID, "--turn", 1) == ["+first"]
    assert changed_lines(world, ID, "--turn", 2) == ["+second"]
    assert "1 file changed, 2 insertions" in world.run("diff", ID, "--stat").stdout
    assert "no turn 3" in world.run("diff", ID, "--turn", 3, code=2).stderr
    world.git("config", "pager.diff", "sed s/^/paged:/")
    pane = world.window(["sh", "-c", f"dispatch-ticket diff {ID}; cat"], world.repo)
    world.see(pane, "paged:+second")
    world.git("config", "diff.noprefix", "true")
    assert "+++ src/app.py" in world.run("diff", ID).stdout
    assert "+++ b/src/app.py" in dispatcher.diff(ID, cwd=world.repo).text

    (logged,) = world.json("log", ID)["dispatches"]
    assert (logged["outcome"], logged["commits"]) == ("landed", 2)
    last = logged["turns"][1]
    assert (last["text"], last["reply"], last["state"]) == ("Rebase.", "Two.", "done")
    assert Path(last["checks"][0]["log"]).is_file()
    assert "Rebase." in Path(last["transcript"]).read_text()
    assert "  | One \\x1b[2J." in world.run("log", ID).stdout
    assert world.run("log", "--since", "1h").stdout.split("\n")[1].split()[3] == "landed"
    assert world.json("log", "--since", "2999-01-01")["dispatches"] == []


@pytest.mark.slow
def test_a_turn_closed_midway_keeps_its_uncommitted_work_and_no_ignored_file(world):
    world.write(world.repo / ".gitignore", ".env\n")
    world.git("add", ".gitignore")
    world.git("commit", "-qm", "Ignore")
    odd = "src/:(top)* $x\n.py"
    world.model.script(Shell(f"echo odd > '{odd}'; echo SECRET > .env"), Hold())
    world.run("send", world.ticket(footprint=["src/**", ".env"]))
    until(lambda: world.model.tool_results)
    assert world.json("diff", ID)["paths"] == [odd]
    world.run("close", ID, "--force")
    world.run("prune", "--yes")
    collect_garbage(world)
    found = world.json("diff", ID)
    assert (found["paths"], found["not_stored"]) == ([odd], [".env"])
    assert changed_lines(world, ID) == ["+odd"]
    secret = hashlib.sha1(b"blob 7\0SECRET\n").hexdigest()
    assert secret not in world.git("cat-file", "--batch-all-objects", "--batch-check")
    assert world.json("log")["dispatches"][0]["outcome"] == "closed"


@pytest.mark.slow
def test_an_id_used_twice_shows_both_and_a_typed_turn_is_among_them(world):
    world.run("send", world.ticket(), "--wait")
    world.run("close", ID)
    pane = world.json("send", world.ticket(), "--wait")["pane"]
    world.type(pane, "By hand.")
    world.press(pane, "Enter")
    until(lambda: world.json("log", ID)["dispatches"][1]["turn"] == 2)
    closed, live = world.json("log", ID)["dispatches"]
    assert (closed["live"], live["live"]) == (False, True)
    assert (live["turns"][1]["text"], live["turns"][1]["gated"]) == ("By hand.", False)
    (typed,) = [entry for entry in world.json("audit") if entry["event"] == "typed"]
    assert (typed["turn"], typed["sha256"]) == (2, hashlib.sha256(b"By hand.").hexdigest())


@pytest.mark.slow
def test_pruned_history_makes_run_repeat_nothing_and_loses_no_notice(world):
    world.role("builder", delivers="commits")
    world.config(checks={"tests": NO_BUG})
    builds(world, "A")
    builds(world, "B")
    file = backlog(world, "A", "B")
    results = world.json("run", file)
    with open_context(world.repo) as context:
        token = context.ledger.closed.last_called("builder-b").token
        context.ledger.events.append(Event(EventKind.LANDED, token, 1, 0, State.DONE, landed="pending"))
    assert world.json("prune", "--yes") == []
    assert world.json("prune", "--older-than", 1, "--yes") == []
    assert [item["name"] for item in world.json("prune", "--older-than", 0, "--yes")] == ["builder-a"]
    assert "pruned" in world.run("diff", "builder-a", code=2).stderr

    notices = world.root / "notices"
    world.config(checks={"tests": NO_BUG}, notify=f"cat >> {notices}")
    world.run("land", "builder-b")
    until(lambda: world.json("prune", "--history", "--yes"))
    assert json.loads(notices.read_text())["landed"] == "pending"
    assert world.json("log")["dispatches"] == []
    assert world.git("for-each-ref", "refs/dispatch-ticket") == ""
    assert list(world.state.glob(f"checks/{token}")) == []

    before = (len(world.model.requests), world.git("rev-parse", "main"))
    assert world.json("run", file) == results
    assert (len(world.model.requests), world.git("rev-parse", "main")) == before


def test_the_history_of_work_that_may_yet_land_is_not_pruned(world):
    world.model.script(commit("echo A > src/t-1.py"), Say("Built."))
    branch = world.json("send", world.ticket(), "--wait")["branch"]
    world.run("close", ID)
    assert dispatcher.prune(history=True, cwd=world.repo) == []
    world.git("branch", "-D", branch)
    collect_garbage(world)
    assert changed_lines(world, ID) == ["+A"]
    assert [item.name for item in dispatcher.prune(history=True, cwd=world.repo)] == [ID]


@pytest.mark.slow
def test_a_fleet_repeats_no_research_whose_history_was_pruned(world):
    world.model.script(Shell("mkdir notes && echo Found. > notes/a.md"), Say("Written."))
    briefs = [json.loads(research(world).read_text())]
    brief = world.write(world.root / "fleet.yaml", json.dumps({"briefs": briefs}))
    world.run("fleet", brief)
    for dispatch_id in world.markers():
        world.run("close", dispatch_id)
    assert len(world.json("prune", "--history", "--yes")) == 1
    requests = len(world.model.requests)
    world.run("fleet", brief)
    assert len(world.model.requests) == requests
