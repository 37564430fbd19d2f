"""Takes Gemini CLI's screens and records for tests/unit/runtimes/gemini."""

import json

from rig.model import CutOff, Fail, Hold, Say, Shell, Tool
from rig.world import World, until

from capturing.common import Captures
from dispatcher.runtimes.terminal import pasted

ID = "builder-t-1"
COLOURS = [{"label": label, "description": "A colour."} for label in ("Red", "Green")]
QUESTIONS = [
    {"question": "Which **one**?", "header": "One", "type": "choice", "options": COLOURS},
    {
        "question": "Which others?",
        "header": "More",
        "type": "choice",
        "options": COLOURS,
        "multiSelect": True,
    },
]
LEFT_OUT = ("tokens", "description", "resultDisplay", "result")


def trimmed(value):
    """Return a record without Gemini CLI's own prompts, and without what describes its tools."""
    if isinstance(value, dict):
        return {key: trimmed(inner) for key, inner in value.items() if key not in LEFT_OUT}
    if isinstance(value, list):
        return [trimmed(inner) for inner in value]
    if isinstance(value, str) and value.startswith("<session_context>"):
        return "<session_context>"
    return value


class Recorder:
    """Saves what the log and the transcripts have gained since it last saved."""

    def __init__(self, world, captures):
        self.world = world
        self.captures = captures
        self.seen = {}

    def save(self, name):
        self.captures.save_json(self.world, f"record-{name}", self.news())

    def news(self):
        log = next(self.world.home.glob(".gemini/tmp/*/logs.json"))
        transcripts = {}
        for path in sorted(log.parent.glob("chats/*.jsonl")):
            header, *records = [json.loads(line) for line in path.read_text().splitlines()]
            if unseen := self.unseen(path, records):
                transcripts[path.name] = [header, *trimmed(unseen)]
        return {"log": self.unseen(log, json.loads(log.read_text())), "transcripts": transcripts}

    def unseen(self, path, records):
        start = self.seen.get(path, 0)
        self.seen[path] = len(records)
        return records[start:]


def capture_composer(world, captures, pane):
    captures.save_screen(world, "empty", pane)
    world.type(pane, "a draft")
    captures.save_screen(world, "draft", pane)
    world.press(pane, "C-u")
    world.await_agent(pane)
    world.tmux("send-keys", "-t", pane, "-l", pasted("line\n" * 7 + "last "))
    world.see(pane, "[Pasted Text")
    captures.save_screen(world, "collapsed", pane)
    world.press(pane, "C-u")
    world.await_agent(pane)


def capture_turns(world, captures, pane):
    recorder = Recorder(world, captures)
    recorder.news()

    def turn(name, text, *steps, code=0):
        world.model.script(*steps)
        world.run("say", ID, text, "--wait", code=code)
        world.model.forget_scripts()
        recorder.save(name)

    def resubmit():
        world.run("resubmit", ID, "--wait")
        recorder.news()

    turn("plain", "say hello", Say("hello"))
    turn("tools", "look around", [Say("looking"), Shell("true")], Say("seen"))
    turn("cut-off", "say a lot", CutOff("a lo"), code=5)

    world.model.script(Tool("ask_user", {"questions": QUESTIONS}), Say("noted"))
    world.run("say", ID, "ask me", "--wait", code=6)
    captures.save_screen(world, "question", pane)
    recorder.save("question")
    world.run("answer", ID, "Green", code=None)
    world.see(pane, "Which others?")
    captures.save_screen(world, "question-several", pane)
    world.run("answer", ID, "Red", code=None)
    world.run("wait", ID)

    world.model.script(Shell("true", ask=True))
    world.run("say", ID, "ask first", "--wait", code=6)
    captures.save_screen(world, "permission", pane)
    world.run("interrupt", ID)
    recorder.news()

    world.model.script(hold := Hold())
    world.run("say", ID, "take your time")
    until(hold.reached.is_set)
    world.see(pane, "esc to cancel")
    captures.save_screen(world, "busy", pane)
    world.run("interrupt", ID)
    recorder.save("interrupt")
    resubmit()

    turn("error", "meet an error", Fail(), code=5)
    resubmit()
    turn("compact", "/compact")
    turn("clear", "/clear")


def capture_start_dialogs(world, captures):
    world.agent.settings(world, security={})
    pane = world.window(["gemini"], world.worktree("login"))
    world.see(pane, "Enter to select")
    captures.save_screen(world, "login", pane)
    world.agent.settings(world)
    world.agent.trust(world)
    pane = world.window(["gemini"], world.worktree("trust"))
    world.see(pane, "Don't trust")
    captures.save_screen(world, "trust", pane)


def main():
    captures = Captures("gemini")
    with World("gemini") as world:
        pane = world.start_agent()
        world.run("send", world.brief(), "--pane", pane, "--wait")
        capture_composer(world, captures, pane)
        capture_turns(world, captures, pane)
        capture_start_dialogs(world, captures)


if __name__ == "__main__":
    main()
