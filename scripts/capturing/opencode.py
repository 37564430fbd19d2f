"""Capture screens and records of the real opencode, for tests/unit/runtimes/opencode."""

import contextlib
import json
import re
import sqlite3
from pathlib import Path

from rig.model import CutOff, Fail, Hold, Say, Shell, Tool
from rig.world import World, until

from capturing.common import ROOT_PLACEHOLDER, Captures
from dispatcher.runtimes.terminal import pasted

# Keys that are long, or that describe the machine.
TRIMMED = ("tokens", "cost", "path", "snapshot", "responseHeaders", "responseBody", "url")
MESSAGES = """
    SELECT m.id, m.time_created, m.data, s.id, s.parent_id, s.directory
    FROM message m JOIN session s ON s.id = m.session_id
    WHERE m.time_created > ? ORDER BY m.time_created, m.id
"""


def without_trimmed(fields):
    return {key: value for key, value in fields.items() if key not in TRIMMED}


def stored_messages(world, after_ms=0):
    """Return the messages in the world's database, each with its session and its parts."""
    path = world.home / ".local/share/opencode/opencode.db"
    messages = []
    with contextlib.closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
        for name, created, data, session, parent, directory in database.execute(MESSAGES, [after_ms]):
            parts = database.execute("SELECT data FROM part WHERE message_id = ? ORDER BY id", [name])
            message = {
                "id": name,
                "time_created": created,
                "session": {"id": session, "parent_id": parent, "directory": directory},
                "data": json.loads(data, object_hook=without_trimmed),
                "parts": [json.loads(part, object_hook=without_trimmed) for (part,) in parts],
            }
            messages.append(message)
    return messages


class Camera:
    """One opencode, started by hand, and what has been captured of it."""

    def __init__(self, world):
        self.world = world
        self.captures = Captures("opencode")
        self.pane = world.start_agent()
        self.captured_until_ms = 0

    def screen(self, name, showing):
        """Save the screen once it shows a text and the cursor rests. The first line is the cursor's place.

        Styles are left out: they are most of the bytes, and tell the reader of this screen nothing.
        """
        self.world.see(self.pane, showing)
        places = []

        def cursor_rests():
            places.append(
                self.world.tmux("display-message", "-p", "-t", self.pane, "#{cursor_x} #{cursor_y}")
            )
            return places[-5:] == [places[-1]] * 5

        until(cursor_rests)
        rows = self.anonymous(self.world.screen(self.pane))
        self.captures.save_text(self.world, f"{name}.screen", f"{places[-1]}\n{rows}\n")

    def anonymous(self, text):
        """Return a screen with the root replaced by a placeholder of the same width."""
        root = str(self.world.root)
        text = text.replace(root, ROOT_PLACEHOLDER.ljust(len(root), "_"))
        return text.replace(Path(root).name, "_" * len(Path(root).name))

    def record(self, name):
        """Save the messages since the last record, once the turn is over."""

        def finished():
            if re.search(r"esc (again to )?interrupt", self.world.screen(self.pane)):
                return None
            messages = stored_messages(self.world, self.captured_until_ms)
            return messages if messages and "completed" in messages[-1]["data"]["time"] else None

        messages = until(finished, explain=lambda: self.world.screen(self.pane))
        self.captured_until_ms = messages[-1]["time_created"]
        self.captures.save_lines(self.world, name, messages)

    def press(self, *keys):
        self.world.press(self.pane, *keys)

    def paste(self, text):
        self.world.tmux("send-keys", "-t", self.pane, "-l", pasted(text))

    def submit(self, text, *steps):
        self.world.model.script(*steps)
        self.paste(text)
        self.world.see(self.pane, text.strip())
        self.press("Enter")

    def see_no(self, text):
        until(lambda: text not in self.world.screen(self.pane), explain=lambda: self.world.screen(self.pane))


def capture_composer(camera):
    camera.screen("empty", "Ask anything")
    camera.paste("first line\nsecond line")
    camera.screen("draft", "second line")
    camera.press("C-c")
    camera.see_no("second line")
    camera.paste("one\ntwo\nthree")
    camera.screen("collapsed-paste", "[Pasted")
    camera.press("C-c")
    camera.see_no("[Pasted")
    camera.paste("/hel")
    camera.screen("completion-menu", "/help")
    camera.press("C-u")
    camera.see_no("/help")
    camera.press("C-p")
    camera.screen("palette", "Commands")
    camera.press("Escape")
    camera.see_no("Commands")


def capture_turns(camera):
    camera.submit("Say hello.", Say("Hello there."))
    camera.record("plain")
    camera.screen("after-turn", "Hello there.")
    camera.submit("Run a tool.", Shell("true"), Say("It ran."))
    camera.world.see(camera.pane, "It ran.")
    camera.record("tools")
    camera.submit("/my:whole the words ", Say("Expanded."))
    camera.record("command")
    camera.submit("Fail now.", Fail())
    camera.record("api-error")
    camera.submit("Talk for long.", CutOff("It was"))
    camera.record("cut-off")

    hold = Hold()
    camera.submit("Take your time.", hold)
    assert hold.reached.wait(60)
    camera.screen("working", "esc interrupt")
    camera.press("Escape")
    camera.screen("one-escape", "esc again")
    camera.press("Escape")
    camera.record("interrupt")


def capture_dialogs(camera):
    camera.submit("Ask first.", Shell("touch file", ask=True))
    camera.screen("permission", "Allow once")
    camera.press("Escape")
    camera.record("declined")

    options = [{"label": label, "description": "A colour."} for label in ("Red", "Blue")]
    one = {"question": "Which one?", "header": "One", "options": options}
    several = {"question": "Which ones?", "header": "Several", "options": options, "multiple": True}
    camera.submit("Ask me.", Tool("question", {"questions": [one, several]}), Say("Thanks."))
    camera.screen("question", "Type your own answer")
    camera.press("2")
    camera.screen("question-several", "select all that apply")
    camera.press("1")
    camera.screen("question-touched", "[✓]")
    camera.press("Tab")
    camera.screen("question-review", "Review")
    camera.press("Enter")
    camera.world.see(camera.pane, "Thanks.")
    camera.record("question")


def capture_local_commands(camera):
    camera.submit("/compact")
    camera.record("compact")
    camera.world.tmux("resize-window", "-t", camera.pane, "-x", "160")
    camera.world.see(camera.pane, "• OpenCode")
    camera.paste("日本語 draft")
    camera.screen("sidebar", "draft")
    camera.press("C-c")
    camera.see_no("draft")
    camera.submit("/new")
    camera.screen("cleared", "Ask anything")
    camera.submit("Begin anew.", Say("Begun."))
    camera.record("after-clear")
    camera.submit("/connect")
    camera.screen("login", "Connect a provider")


def main():
    with World("opencode") as world:
        world.agent.command(world, "my:whole", "Before. $ARGUMENTS After.")
        camera = Camera(world)
        capture_composer(camera)
        capture_turns(camera)
        capture_dialogs(camera)
        capture_local_commands(camera)


if __name__ == "__main__":
    main()
