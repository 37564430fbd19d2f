"""One dispatch from `send` to `close`, and the promises that it has to keep."""

import json
import random
import re
import signal
import traceback
from pathlib import Path
from typing import NamedTuple

import psutil
from rig.model import Hold, Say
from rig.world import until

from soaking import faults
from soaking.user import Kill, User

_LINES = (1, 1, 3, 20, 200)
_WRAPPER = ("sh", "-c", '"$@"; true', "sh")
# Claude Code's other renderer, which it also falls back to by itself after a start that was cut short.
_CLASSIC = ("--settings", '{"tui": "default"}')


class Turn(NamedTuple):
    tag: str  # Stands once in the text, and in no other.
    text: str
    hold: Hold


class Story:
    def __init__(self, world, tally, seed, number):
        self.world, self.tally, self.chance = world, tally, random.Random(f"{seed}-{number}")
        self.ticket, self.branch, self.id = f"T-{number}", f"t-{number}", f"builder-t-{number}"
        self.user = User(world, tally, self.id, self.hear)
        self.turns = []
        self.pane = self.hand_pane = self.worktree = None

    def play(self):
        """What went wrong, if anything did."""
        try:
            self.take_turn(first=True)
            for _ in range(self.chance.choice((0, 1, 1, 2))):
                self.take_turn()
            self.close()
            self.check_model()
        except Exception:
            self.user.faults.append(traceback.format_exc(-3))
        screen = [self.world.screen(self.pane).rstrip()] if self.pane in self.world.panes() else []
        self.tidy_up()
        return "\n".join([*self.user.faults, *self.user.journal[-30:], *screen]) if self.user.faults else ""

    def happened(self, what):
        self.user.note(what)
        self.tally.count(what)

    def watchers(self):
        found = psutil.process_iter(["cmdline"])
        ours = {"dispatcher.lifecycle.watcher", str(self.world.repo), self.id}
        return [process for process in found if ours <= set(process.info["cmdline"] or ())]

    def hear(self, dispatch):
        self.pane, self.worktree = dispatch["pane"], dispatch["worktree"]
        assert dispatch["gated"], "our own text was taken for a turn typed by hand"
        assert dispatch["turn"] <= len(self.turns), "there are more turns than texts"
        if dispatch["state"] == "done":
            turn = self.turns[dispatch["turn"] - 1]
            answered = turn.hold.reached.is_set() and turn.hold.released.is_set()
            assert answered, "false `done`: the model has not answered"
            assert dispatch["reply"] == turn.hold.then.text, "false `done`: that is not this turn's reply"

    def new_turn(self, slow):
        tag = f"[{self.id} turn {len(self.turns) + 1}]"
        lines = [
            f"Point {n}: keep é, 日本語 and $HOME as they are." for n in range(self.chance.choice(_LINES))
        ]
        text = "\n".join([f"Note {tag} {faults.SLOW_WORD if slow else 'now'}.", *lines])
        self.turns.append(turn := Turn(tag, text, Hold(Say(f"reply to {tag}"))))
        self.world.model.script(turn.hold, when=tag)
        return turn

    def first_command(self, turn):
        if self.hand_pane:
            return "send", self.world.brief(self.ticket, spec=turn.text), "--pane", self.hand_pane
        return "send", self.world.ticket(self.ticket, spec=turn.text)

    def take_turn(self, first=False):
        chance = self.chance
        if first and chance.random() < 0.5:
            args = chance.choice(((), (), _CLASSIC))
            self.pane = self.hand_pane = self.world.start_agent(self.branch, *args, wrapper=_WRAPPER)
        fault = chance.choice(faults.UNDER_A_SHELL if self.hand_pane else faults.ON_ANY_PANE)
        turn = self.new_turn(slow=fault is faults.slow_prompt_hook)
        command = self.first_command(turn) if first else self.follow_up(turn)
        if quick := chance.random() < 0.4:
            turn.hold.release()
        self.happened(f"turn with {fault.__name__.replace('_', ' ')}")
        self.user.deliver(command, fault(self, command), self.resubmit)
        assert turn.hold.reached.wait(60), "lost: reported as delivered, but the model never got it"
        if not quick and self.disturb_running_turn():
            self.take_turn()
            return
        turn.hold.release()
        ended = self.user.run("wait", self.id, "--timeout", 60)
        assert (ended.code, ended.value.get("turn")) == (0, len(self.turns)), "the turn did not end as done"
        if chance.random() < 0.05:
            assert self.kill_pane_and_resume().value["state"] == "done", "a finished turn was reopened"

    def follow_up(self, turn):
        words = self.world.write(self.world.root / f"{self.id}.txt", turn.text)
        return "say", self.id, "--file", words, "--turn", len(self.turns)

    def resubmit(self):
        kill = Kill.drawn(self.chance) if self.chance.random() < 0.3 else None
        return self.user.run("resubmit", self.id, kill=kill)

    def disturb_running_turn(self):
        """Whether the turn was cut short."""
        until(lambda: self.user.run("status", self.id).value["state"] == "working", 20)
        dice = self.chance.random()
        if dice < 0.1:
            assert self.kill_pane_and_resume().value["state"] == "interrupted", (
                "a cut turn is not interrupted"
            )
            return True
        if dice < 0.5:
            faults.kill_watcher(self, number := self.chance.choice((signal.SIGKILL, signal.SIGINT)))
            until(lambda: number == signal.SIGINT or not self.watchers(), 20)
            assert self.user.run("status", self.id).value["state"] == "working"
        until(lambda: len(self.watchers()) == 1, 10, lambda: "a running turn has not exactly one watcher")
        return False

    def kill_pane_and_resume(self):
        self.happened("killed pane and `resume`")
        self.world.tmux("kill-pane", "-t", self.pane)
        self.hand_pane = None
        until(lambda: self.user.run("status", self.id).value["state"] == "gone", 20)
        answer = self.user.run("resume", self.id)
        assert "state" in answer.value, "`resume` was refused"
        return answer

    def close(self):
        kill = Kill.drawn(self.chance) if self.chance.random() < 0.5 else None
        answer = self.user.run("close", self.id, kill=kill)
        repeated = answer.code is None and self.user.run("close", self.id)
        assert (repeated or answer).code == 0 or (repeated and repeated.says("no live dispatch")), (
            "not closed"
        )
        assert self.id not in self.world.markers(), "stale claim"
        until(lambda: not self.watchers(), 10, lambda: "a watcher is left over")
        assert (self.pane in self.world.panes()) == bool(self.hand_pane), "the wrong pane was kept or removed"
        assert Path(self.worktree).exists() == self.own_worktree.exists(), "a worktree is left over"

    @property
    def own_worktree(self):
        """The one that we made by hand, if we did."""
        return self.world.root / "trees" / self.branch

    def requests(self):
        return [request for request in [*self.world.model.requests] if f"[{self.id} turn" in request.text]

    def check_model(self):
        requests = self.requests()
        for request in requests:
            named = set(re.findall(r"\[(builder-t-\d+) turn", request.text))
            place = re.search(r"[Ww]orking directory: ([^\\]+)\\n", json.dumps(request.body))
            assert (named, place and place[1]) == ({self.id}, self.worktree), f"misdirected: {named}, {place}"
        latest = [re.findall(r"\[builder-t-\d+ turn \d+\]", request.text)[-1] for request in requests]
        assert latest == [turn.tag for turn in self.turns], f"lost or doubled: the model was asked {latest}"
        for turn, request in zip(self.turns, requests, strict=True):
            assert max(one.text.count(turn.tag) for one in requests) == 1, f"doubled: {turn.tag}"
            assert turn.text in request.text, f"altered: {turn.tag}"
        assert self.world.agent.ran_skill(requests[0], "implement"), "the command did not run"
        assert "<pasted_content" not in requests[-1].text, "a follow-up arrived as a quotation"

    def tidy_up(self):
        for turn in self.turns:
            turn.hold.release()
        if self.user.faults and self.id in self.world.markers():
            self.world.run("close", "--force", self.id, code=None)
        if self.hand_pane in self.world.panes():
            self.world.tmux("kill-pane", "-t", self.hand_pane)
        if self.own_worktree.exists():
            self.world.git("worktree", "remove", "--force", str(self.own_worktree))
        # A thousand dispatches' requests would fill the memory.
        for request in self.requests():
            request.body = {}
