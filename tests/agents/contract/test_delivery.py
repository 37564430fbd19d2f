import re
import shlex

from rig.model import Fail, Hold, Say, Shell
from rig.world import until

ID = "builder-t-1"
SPEC = "retry three times (marker 4711)."


def test_brief_and_follow_ups_arrive_once_and_whole(world):
    pane = world.start_agent()
    world.model.script(Say("All three retries are in."))
    brief = world.brief(spec=SPEC)
    sent = world.json("send", brief, "--pane", pane)
    assert (sent["runtime"], sent["turn"], sent["gated"], sent["fenced"]) == (
        world.agent.name,
        1,
        True,
        False,
    )
    done = world.json("wait", ID)
    assert (done["state"], done["reply"]) == ("done", "All three retries are in.")
    first = world.model.requests[0]
    assert brief.read_text().partition("\n")[2].strip() in first.text
    assert world.agent.ran_skill(first, "implement")

    long = "\n".join(f"Point {number}: keep the retry count configurable." for number in range(120))
    texts = ["yes indeed", "yes indeed", long, "!touch ran-as-shell", "see @README", "ends in \\", "exit"]
    for turn, text in enumerate(texts, 2):
        world.model.script(Say(f"reply {turn}"))
        said = world.json("say", ID, text, "--wait")
        assert (said["turn"], said["state"], said["reply"]) == (turn, "done", f"reply {turn}")
        assert world.agent.escaped(text) in world.model.requests[-1].text
    assert len(world.model.requests) == len(texts) + 1
    assert (world.model.copies(SPEC), world.model.copies("yes indeed")) == (1, 2)
    assert not list(world.root.rglob("ran-as-shell"))

    world.run("say", ID, "/flow:review the last commit", "--wait")
    assert world.agent.ran_skill(world.model.requests[-1], "review")
    assert world.json("say", ID, "/compact", "--wait")["state"] == "done"
    assert world.json("say", ID, "/clear", "--wait")["state"] == "done"
    assert world.json("say", ID, "a new start", "--wait")["state"] == "done"
    assert "4711" not in world.model.requests[-1].text

    world.type(pane, "/clear")
    world.press_until(pane, "Enter", lambda screen: "a new start" not in screen)
    assert world.json("say", ID, "after my own clear", "--when-ready", 20, "--wait")["state"] == "done"
    assert world.model.copies("after my own clear") == 1
    world.run("close", ID)
    assert pane in world.panes()
    until(lambda: not world.watchers())


def test_a_large_brief_full_of_template_syntax_stays_text(world):
    pane = world.start_agent()
    hazards = (
        "Run !`touch ran-1` or `wow!` touch ran-2 `x`; !{touch ran-3} $$ $& $1 $ARGUMENTS {{args}} @README.md"
    )
    bulk = "\n".join(f"    line {number}: 日本語 é 👩‍💻  two  spaces" for number in range(3500))
    brief = world.brief(spec=f"{SPEC}\n\n{hazards}\n\n{bulk}")
    assert 180_000 < brief.stat().st_size < 200_000
    assert world.json("send", brief, "--pane", pane, "--wait", "--receipt-timeout", 90)["state"] == "done"
    text = world.model.requests[0].text
    assert bulk in text
    assert "$$ $& $1 $ARGUMENTS {{args}} @README.md" in text
    assert "touch ran-1" in text
    assert "touch ran-2" in text
    assert not list(world.root.rglob("ran-?"))


def test_unknown_command_is_failed_and_the_pane_stays_usable(world):
    pane = world.start_agent()
    brief = world.brief()
    good = brief.read_text()
    brief.write_text(good.replace("/flow:implement", "/nope:implement"))
    world.model.script(hold := Hold())
    result = world.run("send", brief, "--pane", pane, code=5)
    assert "nope:implement" in result.stdout + result.stderr
    hold.release()
    if world.markers():
        world.run("close", ID)
    brief.write_text(good)
    assert world.json("send", brief, "--pane", pane, "--wait")["state"] == "done"


def test_resubmit_and_pane_checks(world):
    pane = world.start_agent()
    brief = world.brief(spec=SPEC)
    world.type(pane, "half")
    assert "draft" in world.run("send", brief, "--pane", pane, code=3).stderr
    assert "half" in world.screen(pane)
    assert world.markers() == []
    for left in ("hal", "ha", "h", ""):
        world.press(pane, "BSpace")
        until(lambda left=left: not re.search(rf"\b{left}{'half'[len(left)]}\n", world.screen(pane)))

    stalled = world.json("send", brief, "--pane", pane, "--no-submit", "--when-ready", 10, code=4)
    assert stalled["state"] == "stalled"
    assert stalled["watcher_pid"]
    world.run("say", ID, "too early", code=4)
    assert world.model.requests == []
    assert world.json("resubmit", ID, "--wait")["state"] == "done"
    world.run("resubmit", ID)

    world.run("say", ID, "cleared words", "--no-submit", code=4)
    for _ in "cleared words ":
        world.press(pane, "BSpace")
    until(lambda: "clea" not in world.screen(pane))
    assert world.json("resubmit", ID, "--wait")["state"] == "done"

    world.run("say", ID, "entered by hand", "--no-submit", code=4)
    until(
        lambda: (
            world.press(pane, "Enter")
            or world.model.copies("entered by hand")
            or world.run("status").returncode
        )
    )
    assert world.json("resubmit", ID, "--wait")["state"] == "done"
    assert [world.model.copies(text) for text in (SPEC, "cleared words", "entered by hand")] == [1, 1, 1]
    assert len(world.model.requests) == 3


def test_every_state(world):
    pane = world.start_agent()
    world.model.script(hold := Hold())
    assert world.json("send", world.brief(spec=SPEC), "--pane", pane)["state"] == "working"
    world.run("wait", ID, "--timeout", 0.3, code=7)
    world.run("say", ID, "not now", code=3)
    world.run("close", ID, code=1)
    assert hold.reached.wait(30)
    assert world.json("interrupt", ID)["state"] == "interrupted"
    world.run("wait", ID, code=5)
    assert world.json("say", ID, "go on", "--wait")["state"] == "done"
    assert SPEC in world.model.requests[-1].text

    world.model.script(Shell("touch ../approved", ask=True))
    blocked = world.json("say", ID, "ask me", "--wait", code=6)
    assert (blocked["state"], blocked["dialog"]["kind"]) == ("blocked", "permission")
    assert "attach" in world.run("answer", ID, "1", code=1).stderr
    world.run("say", ID, "yes", code=3)
    assert not (world.root / "trees/approved").exists()
    world.press(pane, "Enter")
    assert world.json("wait", ID, "--changed")["state"] == "done"
    assert (world.root / "trees/approved").exists()

    world.model.script(*[Fail(400, "no such model")] * 8, when="break now")
    failed = world.json("say", ID, "break now", "--wait", code=5)
    assert failed["state"] == "failed"
    assert "no such model" in failed["detail"]
    world.model.forget_scripts()

    world.model.script(Say("typed reply"))
    world.type(pane, "typed straight in")
    until(lambda: world.press(pane, "Enter") or world.json("status", ID)["turn"] == 5)
    typed = world.json("wait", ID)
    assert (typed["gated"], typed["reply"]) == (False, "typed reply")

    world.tmux("kill-pane", "-t", pane)
    world.await_state(ID, "gone")
    world.run("say", ID, "anyone there?", code=5)


def test_override_is_refused_in_the_agents_own_shell(world):
    pane = world.start_agent()
    unsafe = world.brief("T-2")
    unsafe.write_text(unsafe.read_text().partition("[snippet: commit-cadence]")[0])
    command = f"{shlex.quote(str(world.bin / 'dispatch-ticket'))} send {unsafe} --override hurry 2>&1"
    world.model.script(Shell(command))
    world.run("send", world.brief(), "--pane", pane, "--wait")
    assert "override refused" in world.model.tool_results[-1]
    assert world.markers() == [ID]
