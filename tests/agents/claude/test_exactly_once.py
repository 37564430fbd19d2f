"""Exactly once, through Claude Code's own composer, hooks and files."""

import pytest
from rig.model import Hold
from rig.steps import arrived_once
from rig.world import until

ID = "builder-t-1"
ONCE = "Dispatch-Id: builder-t-1"


def prompt_hook(world, command):
    world.agent.settings(
        world, hooks={"UserPromptSubmit": [{"hooks": [{"type": "command", "command": command}]}]}
    )


def test_slow_agent_gets_no_second_copy_whenever_it_wakes(world, relayed):
    (hold := world.root / "hold").touch()
    world.run("send", world.brief(), "--pane", relayed, "--receipt-timeout", 0.2, code=4)
    for _ in range(2):
        world.run("resubmit", ID, "--receipt-timeout", 0.2, code=4)
    hold.unlink()
    world.run("resubmit", ID)
    arrived_once(world)


@pytest.mark.parametrize("keys", [["C-c"], ["BSpace"]], ids=["cleared", "part-left"])
def test_damaged_paste_is_pasted_again(world, pane, keys):
    world.run("send", world.brief(), "--pane", pane, "--no-submit", code=4)
    world.press(pane, *keys)
    until(lambda: "Pasted text" not in world.screen(pane))
    world.run("resubmit", ID)
    arrived_once(world)


def test_words_added_by_a_person_are_never_erased_or_submitted(world, pane):
    world.run("send", world.brief(), "--pane", pane, "--no-submit", code=4)
    world.type(pane, "but skip the tests")
    world.run("resubmit", ID, code=3)
    assert "but skip the tests" in world.screen(pane)
    world.press(pane, "Enter")
    assert "altered" in world.await_state(ID, "failed")["detail"]


def test_slow_prompt_hook(world):
    prompt_hook(world, f"until [ -e {world.root}/go ]; do sleep 0.05; done")
    pane = world.start_agent()
    world.run("send", world.brief(), "--pane", pane, "--receipt-timeout", 0.3, code=4)
    world.run("resubmit", ID, "--receipt-timeout", 0.3, code=4)
    world.run("wait", ID, "--timeout", 0.2, code=7)
    (world.root / "go").touch()
    arrived_once(world)


def test_blocking_prompt_hook(world):
    prompt_hook(world, "if grep -q forbidden; then echo 'policy says no' >&2; exit 2; fi")
    pane = world.start_agent()
    failed = world.json("send", world.brief(spec="forbidden"), "--pane", pane, code=5)
    assert "policy says no" in failed["detail"]
    world.run("resubmit", ID, code=5)
    world.run("say", ID, "forbidden too", code=5)
    assert world.json("say", ID, "allowed", "--wait")["state"] == "done"
    assert world.model.copies("forbidden") == 0


@pytest.mark.parametrize("lines", [1, 600])
@pytest.mark.parametrize("again", [["resubmit", ID], ["say", ID, "and be quick"]], ids=["resubmit", "say"])
def test_text_that_escape_puts_back_is_sent_again(world, pane, again, lines):
    world.model.script(hold := Hold())
    world.run(
        "send",
        world.brief(spec="\n".join(f"step {n} of the long plan" for n in range(lines))),
        "--pane",
        pane,
    )
    assert hold.reached.wait(30)
    world.press(pane, "Escape")
    assert world.json("wait", ID, code=5)["state"] == "interrupted"
    done = world.json(*again, "--wait")
    assert (done["turn"], done["state"]) == (2, "done")
    last = world.model.requests[-1]
    assert last.text.count(ONCE) == 1
    assert ("own branch.\n\nand be quick" in last.text) == (again[0] == "say")


def test_a_record_that_is_no_longer_written_is_said_so_and_never_pasted_over(world):
    world.write(world.home / ".claude/projects", "in the transcripts' way")
    pane = world.start_agent()
    world.run("send", world.brief(), "--pane", pane, "--receipt-timeout", 0.5, code=4)
    assert "version" in world.json("resubmit", ID, code=4)["detail"]
    assert world.model.copies(ONCE) == 1


def test_a_status_that_is_no_longer_written_stops_the_send(world):
    world.write(world.home / ".claude/sessions", "in the status file's way")
    pane = world.start_agent()
    assert "version" in world.run("send", world.brief(), "--pane", pane, code=3).stderr
    assert (world.markers(), world.model.requests) == ([], [])
