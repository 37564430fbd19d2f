"""Claude Code's background work, subagents, retries and hooks, as states."""

import re

import pytest
from rig.model import Fail, Hold, Say, Shell, Tool
from rig.world import until

ID = "builder-t-1"


def background(world):
    command = f"until [ -e {world.root}/go ]; do sleep 0.05; done"
    return Tool("Bash", {"command": command, "run_in_background": True})


def test_background_work_parks_the_turn_until_it_has_resumed_and_finished(world):
    world.model.script(background(world), Say("started"), Say("aside"), hold := Hold(Say("finished")))
    world.run("send", world.ticket())
    assert world.json("wait", ID, "--parked-after", 0.1, code=6)["state"] == "parked"
    world.run("say", ID, "meanwhile")
    world.await_state(ID, "parked")
    waiter = world.spawn("wait", ID)
    (world.root / "go").touch()
    assert hold.reached.wait(30)
    assert world.json("status", ID)["state"] == "working"
    hold.release()
    assert "finished" in waiter.communicate(timeout=30)[0]
    assert waiter.returncode == 0


def test_a_pending_wake_up_is_parked_and_can_be_closed(world, pane):
    world.model.script(Tool("ScheduleWakeup", {"delaySeconds": 600, "reason": "later", "prompt": "again"}))
    world.run("send", world.brief(), "--pane", pane)
    assert "wake-up" in world.json("wait", ID, "--parked-after", 0, code=6)["detail"]
    world.run("close", ID)


def test_waiting_for_a_subagent_is_working(world, pane):
    world.model.script(hold := Hold(), when="SUBTASK")
    task = {"description": "sub", "prompt": "SUBTASK", "subagent_type": "general-purpose"}
    world.model.script(Tool("Agent", task), Say("delegated"), Say("all in"), when="Dispatch-Id")
    world.run("send", world.brief(), "--pane", pane)
    until(lambda: world.json("status", ID)["reply"] == "delegated")
    assert world.json("wait", ID, "--timeout", 1.5, "--parked-after", 0, code=7)["state"] == "working"
    hold.release()
    assert world.json("wait", ID)["reply"] == "all in"


def test_a_retry_after_a_rate_limit_is_working_and_giving_up_is_failed(world, pane):
    world.model.script(Fail(429), Say("recovered"), *[Fail(529, "overloaded")] * 12)
    assert world.json("send", world.brief(), "--pane", pane, "--wait")["reply"] == "recovered"
    assert "529" in world.json("say", ID, "again", "--wait", code=5)["detail"]
    world.model.forget_scripts()
    assert world.json("say", ID, "once more", "--wait")["state"] == "done"


def test_a_stop_hook_that_keeps_the_turn_going_is_no_end(world):
    once = f"[ -e {world.root}/stopped ] || {{ touch {world.root}/stopped; echo more >&2; exit 2; }}"
    world.agent.settings(world, hooks={"Stop": [{"hooks": [{"type": "command", "command": once}]}]})
    world.model.script(Say("first"), hold := Hold(Say("really done")))
    world.run("send", world.ticket())
    assert hold.reached.wait(30)
    world.run("wait", ID, "--timeout", 0.5, code=7)
    hold.release()
    assert world.json("wait", ID)["reply"] == "really done"


def test_escape_during_a_tool_is_interrupted_and_resubmit_types_nothing(world, pane):
    world.model.script(Shell("touch ../begun; tail -f /dev/null"))
    world.run("send", world.brief(), "--pane", pane)
    until((world.root / "trees/begun").exists)
    world.press(pane, "Escape")
    assert world.json("wait", ID, code=5)["state"] == "interrupted"
    assert world.json("resubmit", ID)["turn"] == 1
    assert world.json("say", ID, "go on", "--wait")["state"] == "done"
    assert world.model.copies("Dispatch-Id") == 1


def test_a_torn_line_in_the_transcript_is_passed_over(world, live):
    with next(world.home.glob(".claude/projects/*/*.jsonl")).open("a") as transcript:
        transcript.write('{"type": "user", "mess')
    assert world.json("status", live)["state"] == "done"
    assert world.json("say", live, "after the tear", "--wait")["state"] == "done"


def test_a_scheduled_task_keeps_later_turns_parked_until_it_is_cancelled(world, pane):
    load = Tool("ToolSearch", {"query": "select:CronCreate,CronDelete"})
    world.model.script(load, Tool("CronCreate", {"cron": "0 0 1 7 *", "prompt": "check CI"}))
    world.run("send", world.brief(), "--pane", pane)
    world.run("wait", ID, "--parked-after", 0, code=6)
    task = re.search(r"\b[0-9a-f]{8}\b", world.model.tool_results[-1])[0]
    world.run("say", ID, "meanwhile")
    world.run("wait", ID, "--parked-after", 0, code=6)
    world.model.script(Tool("CronDelete", {"id": task}))
    world.run("say", ID, "cancel it")
    assert world.json("wait", ID, "--parked-after", 0)["state"] == "done"


def test_what_the_agent_does_after_a_failure_is_another_turn(world, pane):
    world.model.script(background(world), *[Fail(400)] * 8)
    world.run("send", world.brief(), "--pane", pane, "--wait", code=5)
    world.model.forget_scripts()
    (world.root / "go").touch()
    woken = world.await_state(ID, "done")
    assert (woken["turn"], woken["gated"]) == (2, False)
    world.press(pane, "!")
    world.type(pane, "echo typed")
    world.press(pane, "Enter")
    until(lambda: world.json("status", ID)["turn"] == 3)


@pytest.mark.parametrize(
    "main_turn", [Say("delegated"), Shell("tail -f /dev/null")], ids=["ended", "in a tool"]
)
def test_interrupt_stops_subagents_too(world, pane, main_turn):
    world.model.script(hold := Hold(), when="SUBTASK")
    task = {"description": "sub", "prompt": "SUBTASK", "subagent_type": "general-purpose"}
    world.model.script(Tool("Agent", task), main_turn, Hold(), when="Dispatch-Id")
    world.run("send", world.brief(), "--pane", pane)
    until(lambda: hold.reached.is_set() and len(world.model.requests) == 3)
    world.see(pane, "◯")
    assert world.json("interrupt", ID)["state"] == "interrupted"
    world.model.forget_scripts()
    assert world.json("wait", ID, code=5)["turn"] == 1
    assert world.json("say", ID, "do it yourself", "--wait")["state"] == "done"


def test_an_interrupted_compaction_is_over(world, live):
    world.model.script(hold := Hold())
    world.run("say", live, "/compact", "--receipt-timeout", 0.2, code=4)
    assert hold.reached.wait(30)
    assert world.json("interrupt", live)["state"] == "interrupted"
    assert world.json("say", live, "never mind", "--wait")["state"] == "done"
    assert world.model.requests[-1].prompts[-1].strip() == "never mind"


@pytest.mark.parametrize(
    ("event", "state"),
    [("UserPromptSubmit", "failed"), ("PreToolUse", "failed"), ("PostToolUse", "failed"), ("Stop", "done")],
)
def test_a_turn_that_a_hook_cuts_short_has_failed_and_is_not_sent_again(world, event, state):
    answer = '{"continue": false, "stopReason": "spent"}'
    stop = f"if mkdir {world.root}/once 2>/dev/null; then echo '{answer}'; fi"
    world.agent.settings(world, hooks={event: [{"hooks": [{"type": "command", "command": stop}]}]})
    world.model.script([Say("I will look around."), Shell("true")])
    ended = world.json("send", world.ticket(), "--wait", code=None)
    assert (ended["state"], "spent" in ended["detail"]) == (state, state == "failed")
    world.run("resubmit", ID, code=None)
    world.run("say", ID, "go on", "--wait")
    assert world.model.copies("Dispatch-Id") == 1


def test_the_record_is_followed_when_the_agent_enters_another_worktree(world, pane):
    world.model.script(hold := Hold(Tool("EnterWorktree", {"name": "side"})), Say("finished"))
    world.run("send", world.brief(), "--pane", pane)
    hold.release()
    assert world.json("wait", ID)["reply"] == "finished"
    assert "Created worktree" in world.model.tool_results[-1]
