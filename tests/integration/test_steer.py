import json
import sys

from rig.model import Hold, Say
from rig.steps import ask, question
from rig.world import until

from dispatcher.lifecycle import notifier
from dispatcher.system.git import Repo

ID = "builder-t-1"


def test_any_and_changed_report_each_change_once_and_miss_none(world):
    ids, holds = [f"builder-t-{n}" for n in (1, 2, 3)], [Hold(), Hold(), Hold()]
    for number, hold in enumerate(holds, 1):
        world.model.script(hold, when=f"Id: builder-t-{number}")
        world.run("send", world.ticket(f"T-{number}"))

    def next_change(code=0, timeout=30):
        return [
            one["id"]
            for one in world.json("wait", *ids, "--any", "--changed", "--timeout", timeout, code=code)
        ]

    holds[1].release()
    assert next_change() == [ids[1]]
    assert next_change(code=7, timeout=0.2) == ids
    for index in (2, 0):
        holds[index].release()
        world.await_state(ids[index], "done")
    assert (next_change(), next_change()) == ([ids[2]], [ids[0]])
    world.run("say", ids[0], "reported by --wait", "--wait")
    world.run("say", ids[1], "from done to done again")
    assert next_change() == [ids[1]]
    next_change(code=7, timeout=0)


def test_notify_is_given_each_change_once(world, pane):
    log = world.root / "changes"
    world.config(notify=f"cat >> {log}; exit 1")
    world.model.script(hold := Hold(ask(question("Sure?"))), last := Hold(Say("over")))
    world.run("send", world.brief(), "--pane", pane)
    hold.release()
    world.run("wait", ID, code=6)
    world.run("answer", ID, "1")
    last.release()
    until(lambda: log.exists() and '"done"' in log.read_text())
    world.run("status")
    changes = [json.loads(line) for line in log.read_text().splitlines()]
    assert [change["state"] for change in changes] == ["working", "blocked", "working", "done"]


def test_a_notice_that_cannot_be_made_holds_up_no_later_one(world, pane, monkeypatch):
    world.model.script(hold := Hold(Say("over")))
    world.run("send", world.brief(), "--pane", pane)
    world.config(notify=["not a command"])  # While the config is broken, changes are kept.
    hold.release()
    world.run("wait", ID)
    world.run("say", ID, "again", "--wait")
    until(lambda: not world.watchers())
    log = world.root / "changes"
    world.config(notify=f"cat >> {log}")
    report_event = notifier.report_event

    def fail_for_turn_1(repo, ledger, marker, event):
        assert event.turn != 1
        return report_event(repo, ledger, marker, event)

    monkeypatch.setattr(notifier, "report_event", fail_for_turn_1)
    notifier.give_pending_changes(Repo.discover(world.repo))
    last = json.loads(log.read_text().splitlines()[-1])
    assert (last["turn"], last["state"]) == (2, "done")


def test_a_notify_that_hangs_harms_nothing(world, pane):
    world.config(notify="tail -f /dev/null")
    assert world.json("send", world.brief(), "--pane", pane, "--wait")["state"] == "done"
    until(lambda: not world.watchers())


def test_the_live_table_puts_what_needs_a_person_on_top(world):
    world.model.script(Hold(), when="Id: builder-t-1")
    world.model.script(hold := Hold(ask(question("[bold]Sure?"))), when="Id: builder-t-2")
    world.run("send", world.ticket("T-1"))
    world.run("send", world.ticket("T-2"))
    terminal = world.window(["dispatch-ticket", "status", "--watch"], world.repo)
    world.see(terminal, "builder-t-2  working")
    hold.release()
    world.see(terminal, "[bold]Sure?")
    assert [line.split()[:2] for line in world.screen(terminal).splitlines()[1:3]] == [
        ["builder-t-2", "blocked"],
        ["builder-t-1", "working"],
    ]


def test_the_python_api_does_what_the_commands_do(world):
    program = """
import dispatcher as d
brief = d.Brief(role="builder", ticket="T-1", base="main", spec="Do.", owner_intent="Why.", footprint=["a"])
sent = d.send(brief)
assert d.wait(sent).state is d.State.DONE
assert d.say(sent, "more", wait=True).turn == d.status(sent).turn == 2
try:
    d.send(brief)
except d.Refused as error:
    print(error.findings[0].rule, d.wait([sent.id])[0].reply, d.close(sent)[0].id, d.status_all())
"""
    assert world.sh(sys.executable, "-W", "error", "-c", program) == f"claim ok {ID} []"
