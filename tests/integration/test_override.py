import hashlib
import json
import shlex

import pytest
from rig.world import until

ID = "builder-t-1"


@pytest.fixture
def lacking(world):
    brief = world.brief()
    brief.write_text(brief.read_text().partition("\n[snippet: commit-cadence]")[0])
    return brief


def at_terminal(world, command):
    """A person's terminal, running `command`."""
    return world.window(["sh", "-c", f"{command}; echo exit=$?; cat"], world.repo, name="person")


def override(pane, brief, *more):
    return shlex.join(
        ["dispatch-ticket", "send", str(brief), "--pane", pane, "--override", "in a hurry", *more]
    )


def type_id(world, terminal, text=ID):
    world.see(terminal, "type its id")
    world.press(terminal, text, "Enter")


def events(world):
    return [entry["event"] for entry in world.json("audit")]


def test_a_person_overrides_once_on_the_record(world, pane, lacking):
    terminal = at_terminal(world, override(pane, lacking, "--no-submit"))
    world.see(terminal, "commit-cadence")
    type_id(world, terminal)
    world.see(terminal, "exit=4")
    assert world.json("resubmit", ID, "--wait")["overridden"]
    world.run("close", ID)
    world.run("send", lacking, "--pane", pane, code=1)
    assert events(world) == ["override", "dispatch", "resubmit", "close", "refusal"]
    record = world.json("audit")[0]
    assert (record["reason"], record["sha256"]) == (
        "in a hurry",
        hashlib.sha256(lacking.read_bytes()).hexdigest(),
    )
    assert "commit-cadence" in record["findings"][0]


def test_without_a_terminal_the_printed_command_is_for_a_person(world, pane, lacking):
    args = ["send", "-", "--pane", pane, "--override", "it's urgent"]
    error = world.json(*args, stdin=lacking.read_text(), code=1)["error"]
    assert (events(world)[0], world.markers()) == ("override-refused", [])
    terminal = at_terminal(world, error.partition("in a terminal: ")[2])
    type_id(world, terminal)
    world.see(terminal, "exit=0")


def test_a_wrong_id_sends_nothing(world, pane, lacking):
    terminal = at_terminal(world, override(pane, lacking))
    type_id(world, terminal, "yes")
    world.see(terminal, "exit=1")
    assert (world.markers(), world.model.requests) == ([], [])


def test_an_agents_mark_or_an_agent_above_refuses_even_with_a_terminal(world, pane, lacking):
    world.see(at_terminal(world, f"CLAUDECODE=1 {override(pane, lacking)}"), "CLAUDECODE is set")
    above = shlex.join(
        ["bash", "-c", f"exec -a claude sh -c {shlex.quote(override(pane, lacking) + '; true')}"]
    )
    world.see(at_terminal(world, above), "runs under Claude Code")
    assert world.model.requests == []


def test_unsafe_bytes_are_never_waived(world, pane):
    terminal = at_terminal(world, override(pane, world.brief(spec="a\x1b[201~b")))
    world.see(terminal, "no override waives")


def test_nothing_is_sent_if_the_record_cannot_be_written(world, pane, lacking):
    (world.state / "audit.jsonl").mkdir(parents=True)
    terminal = at_terminal(world, override(pane, lacking))
    type_id(world, terminal)
    world.see(terminal, "exit=2")
    assert (world.markers(), world.model.requests) == ([], [])


def test_a_server_and_a_pane_that_we_start_carry_no_agents_marks(world):
    sent = world.json("send", world.ticket(), env={"CLAUDECODE": "1", "AI_AGENT": "x", "GEMINI_CLI": "1"})
    assert not {"CLAUDECODE=1", "AI_AGENT=x"} & set(world.tmux("show-environment", "-g").split("\n"))
    agent = json.loads(until(lambda: next(world.state.glob("markers/*.json"))).read_text())["agent"]["pid"]
    assert sent["pane"]
    assert all("CLAUDECODE" not in process.environ() for process in world.processes() if process.pid == agent)


def test_a_person_may_send_a_must_pass_that_passes_already(world):
    world.config(checks={"tests": "true"})
    send = ["dispatch-ticket", "send", str(world.ticket(must_pass=["tests"])), "--override", "a refactoring"]
    terminal = at_terminal(world, shlex.join(send))
    world.see(terminal, "already-passes")
    type_id(world, terminal)
    world.see(terminal, "exit=0")
    assert world.json("wait", ID)["overridden"]
    assert events(world)[:2] == ["override", "dispatch"]
