"""Claude Code takes our arguments, asks for trust, and runs us from its shell."""

import json
import shlex
from pathlib import Path

from rig.model import Say, Shell

ID = "builder-t-1"


def test_new_then_send_gets_a_ticket_running(world):
    world.role("builder", model="stub-model", effort="low")
    options = ["--spec", "Retry uploads.", "--intent", "Flaky network.", "--footprint", "src/app.py"]
    world.run("new", "T-1", *options, "-o", world.root / "t-1.yaml")
    sent = world.run("send", world.root / "t-1.yaml", "--wait")
    assert "attach with: tmux attach -t %0" in sent.stderr
    assert world.tmux("list-windows", "-a", "-F", "#S #W") == f"repo {ID}"
    body = world.model.requests[0].body
    assert (body["model"], body["output_config"]["effort"]) == ("stub-model", "low")
    assert world.git("status", "--porcelain") == ""


def test_a_trust_dialog_is_left_to_the_person_and_resubmit_finishes(world):
    world.agent.trust(world)
    sent = world.json("send", world.ticket(), code=4)
    assert "trust" in sent["detail"]
    world.run("resubmit", ID, code=3)
    world.run("answer", ID, "2", code=1)
    world.press_until(sent["pane"], "Down", lambda screen: "❯ Yes" in screen)
    world.press_until(sent["pane"], "Enter", world.agent.is_ready)
    assert world.json("resubmit", ID, "--wait", "--when-ready", 10)["state"] == "done"
    assert world.model.copies("Dispatch-Id") == 1


def test_an_agent_orchestrates_from_its_own_shell(world):
    ticket = shlex.quote(str(world.ticket(spec="WORKER: build it.")))
    verbs = [f"send {ticket}", f"wait {ID}", f"close {ID}"]
    world.model.script(
        Shell("touch src/t-1.py && git add . && git commit -qm Built"), Say("built"), when="WORKER:"
    )
    world.model.script(
        *[Shell(f"dispatch-ticket {verb} --json") for verb in verbs], Say("over"), when="ORCHESTRATE"
    )
    pane = world.start_agent(cwd=world.repo)
    world.type(pane, "ORCHESTRATE")
    world.press(pane, "Enter")
    world.see(pane, "● over")
    _, waited, closed = map(json.loads, world.model.tool_results)
    assert (waited["state"], waited["reply"], waited["commits"], closed["closed"]) == (
        "done",
        "built",
        1,
        True,
    )
    assert (world.panes(), Path(waited["worktree"]).exists()) == ([pane], False)
    assert world.git("log", "-1", "--format=%s", "t-1") == "Built"
