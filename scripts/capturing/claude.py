"""Captures Claude Code's screens, and the part of its transcript that each kind of turn adds."""

import contextlib
import json

from rig.model import Fail, Hold, Say, Shell, Tool
from rig.steps import ID, ask, question
from rig.world import World, until

from capturing.common import Captures
from dispatcher.runtimes.terminal import pasted
from dispatcher.system.json_files import read_lines, size_of

# Records of other kinds hold system prompts and tool lists. Only their kind is kept.
CONVERSATION = ("user", "assistant", "system")
# Bulky, or particular to one machine.
DROPPED_KEYS = {"cwd", "gitBranch", "parentUuid", "uuid", "sessionId", "usage", "userType", "entrypoint"}
DROPPED_KEYS |= {"hookInfos", "compactMetadata", "wireToolInputs", "outputFile"}
LONGEST_TEXT = 700


def trimmed(record):
    """Return a record without system prompts, tool lists and bookkeeping."""
    if record["type"] in CONVERSATION:
        return shortened(record)
    if "attachment" in record:
        return {"type": record["type"], "attachment": {"type": record["attachment"]["type"]}}
    return {"type": record["type"]}


def shortened(value):
    if isinstance(value, list):
        return [shortened(item) for item in value]
    if isinstance(value, dict):
        return {key: shortened(item) for key, item in value.items() if key not in DROPPED_KEYS}
    if isinstance(value, str) and len(value) > LONGEST_TEXT:
        return "(left out)"
    return value


class Session:
    """One agent, started by hand, and the place for its captures."""

    def __init__(self, world, captures):
        self.world = world
        self.captures = captures
        self.pane = world.start_agent()

    def save_screen(self, name, once_it_shows):
        self.world.see(self.pane, once_it_shows)
        self.captures.save_screen(self.world, name, self.pane)

    def transcripts(self):
        return sorted(
            self.world.home.glob(".claude/projects/*/*.jsonl"), key=lambda path: path.stat().st_mtime
        )

    @contextlib.contextmanager
    def recording(self, name, until_written="turn_duration"):
        """Save the records that the block adds, once they hold the text `until_written`."""
        sizes = {path: size_of(path) for path in self.transcripts()}

        def added():
            records = []
            for path in self.transcripts():
                records += [trimmed(record) for record, _ in read_lines(path, sizes.get(path, 0))]
            return records

        yield
        until(lambda: until_written in json.dumps(added()), explain=lambda: json.dumps(added()))
        self.captures.save_lines(self.world, name, added())

    def say(self, text, *options, code=0):
        self.world.run("say", ID, text, "--when-ready", 10, *options, code=code)


def capture_turns(session):
    world = session.world
    with session.recording("brief"):
        world.run("send", world.brief(), "--pane", session.pane, "--wait")
    with session.recording("plain_turn"):
        world.model.script(Say("hello back"))
        session.say("hello", "--wait")
    session.save_screen("after_a_turn", "hello back")
    with session.recording("tool_calls"):
        world.model.script([Say("looking"), Shell("echo one")], Shell("echo two"), Say("looked"))
        session.say("look around", "--wait")
    with session.recording("interrupt", until_written="Request interrupted"):
        world.model.script(Shell("touch ../begun; tail -f /dev/null"))
        session.say("take your time")
        until((world.root / "trees/begun").exists)
        world.run("interrupt", ID)
    with session.recording("api_error", until_written="isApiErrorMessage"):
        world.model.script(*[Fail(400, "no such model")] * 8)
        session.say("break now", "--wait", code=5)
        world.model.forget_scripts()
    with session.recording("unknown_command", until_written="Unknown command"):
        session.say("/nope:next please", code=5)


def capture_dialogs(session):
    world = session.world
    world.model.script(Shell("touch ../approved", ask=True))
    session.say("ask me", "--wait", code=6)
    session.save_screen("permission", "to cancel")
    world.run("interrupt", ID)

    with session.recording("question"):
        world.model.script(ask(question("Which colour?")), Say("noted"))
        session.say("ask one", "--wait", code=6)
        session.save_screen("question", "to cancel")
        world.run("answer", ID, "2")
        world.run("wait", ID)

    world.model.script(ask(question("Which colours?", several=True)))
    session.say("ask several", "--wait", code=6)
    session.save_screen("question_of_several", "to cancel")
    world.press_until(session.pane, "2", lambda screen: "[✔]" in screen)
    session.save_screen("question_touched", "[✔]")
    world.run("interrupt", ID)

    world.model.script(ask(question("Which colour?"), question("Which other colour?")))
    session.say("ask two", "--wait", code=6)
    world.press_until(session.pane, "1", lambda screen: "Which other colour?" in screen)
    world.press_until(session.pane, "1", lambda screen: "Submit answers" in screen)
    session.save_screen("question_confirmation", "Submit answers")
    world.run("interrupt", ID)


def capture_local_commands(session):
    with session.recording("compact", until_written="local-command-stdout"):
        session.say("/compact", "--wait")
    with session.recording("clear", until_written="local-command-stdout"):
        session.say("/clear", "--wait")


def capture_background_work(session):
    world = session.world
    with session.recording("wake_up"):
        world.model.script(
            Tool("ScheduleWakeup", {"delaySeconds": 600, "reason": "later", "prompt": "again"})
        )
        session.say("come back later")
    with session.recording("subagent"):
        world.model.script(Hold(), when="SUBTASK")
        task = {"description": "sub", "prompt": "SUBTASK", "subagent_type": "general-purpose"}
        world.model.script(Tool("Agent", task), Say("delegated"), when="delegate")
        session.say("delegate")
    session.save_screen("subagent", "◯")


def capture_composer(session):
    world = session.world
    session.save_screen("empty", "for shortcuts")
    world.type(session.pane, "half a thought")
    session.save_screen("draft", "half a thought")
    world.press(session.pane, "C-c")
    session.save_screen("after_ctrl_c", "again")
    world.tmux("send-keys", "-t", session.pane, "-l", pasted("line\n" * 30 + "end"))
    session.save_screen("collapsed_paste", "Pasted text")


def capture_start_up_dialogs(world, captures):
    world.agent.trust(world)
    pane = world.window(world.agent.by_hand(world), world.worktree())
    world.see(pane, "Trust this")
    captures.save_screen(world, "trust", pane)
    world.kill_tmux()

    state = {"hasCompletedOnboarding": True, "projects": {str(world.repo): {"hasTrustDialogAccepted": True}}}
    world.write(world.home / ".claude.json", json.dumps(state))
    pane = world.window(world.agent.by_hand(world), world.repo)
    world.see(pane, "API key")
    captures.save_screen(world, "login", pane)


def main():
    captures = Captures("claude")
    with World("claude") as world:
        capture_composer(Session(world, captures))
    with World("claude") as world:
        capture_start_up_dialogs(world, captures)
    with World("claude") as world:
        session = Session(world, captures)
        capture_turns(session)
        capture_dialogs(session)
        capture_local_commands(session)
        capture_background_work(session)


if __name__ == "__main__":
    main()
