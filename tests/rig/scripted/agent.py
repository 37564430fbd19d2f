"""The main loop: take a prompt, run its command or its turn, and record what happened."""

import json
import os
import re

from session import Session, new_id
from stub_client import ModelFailed, ask_model
from terminal import Escaped, Terminal
from tools import Tools

COMMAND = re.compile(r"(/[\w:-]+)(?:\s+(.*))?", re.DOTALL)


def read_json(path):
    with open(path) as file:
        return json.load(file)


def command_tags(command, arguments=""):
    return f"<command-name>{command}</command-name>\n<command-args>{arguments}</command-args>"


class Agent:
    def __init__(self, options):
        home = os.path.expanduser("~/.claude")
        settings = [read_json(f"{home}/settings.json")]
        if "--settings" in options:
            settings.append(read_json(options["--settings"]))
        self.options = options
        self.session = Session(home, os.getcwd())
        if "--resume" in options:
            self.session.resume(options["--resume"])
        self.terminal = Terminal()
        self.tools = Tools(self.terminal, self.session, settings)

    def run(self):
        self.tools.run_hooks("SessionStart")
        self.session.set_status("idle")
        self.terminal.draw()
        while True:
            self._take(self.terminal.next_draft())

    def _take(self, draft):
        text = "".join(text for _, text in draft).rstrip()
        call = COMMAND.fullmatch(text)
        if not call:
            self._begin_turn(text, promptSource="typed")
            self._finish_turn(draft)
        elif call[1] == "/clear":
            self._clear()
        elif call[1] == "/compact":
            self._compact()
        elif skill := self._skill(call[1]):
            self._begin_turn(command_tags(call[1], call[2] or ""))
            self.session.add_message("user", skill, isMeta=True)
            self._finish_turn(draft)
        else:
            self.session.add_record("system", subtype="informational", content=f"Unknown command: {call[1]}")

    def _skill(self, command):
        """Return the text of a skill of the `flow` plugin, or None if there is no such skill."""
        folder = f"{self.options.get('--plugin-dir')}/skills/{command.removeprefix('/flow:')}"
        if not os.path.isdir(folder):
            return None
        with open(f"{folder}/SKILL.md") as skill:
            return f"Base directory for this skill: {folder}\n\n{skill.read()}"

    def _clear(self):
        self.session.start_anew()
        self.session.set_status("idle")
        self.terminal.history.clear()
        self.terminal.draw()
        self._record_local_command("/clear", "")

    def _compact(self):
        self.session.add_record("system", subtype="compact_boundary", content="Conversation compacted")
        self.session.add_message("user", "A summary of the conversation.", isCompactSummary=True)
        self._record_local_command("/compact", "Compacted")

    def _record_local_command(self, command, output):
        self.session.add_message("user", command_tags(command))
        content = f"<local-command-stdout>{output}</local-command-stdout>"
        self.session.add_record("system", subtype="local_command", content=content)

    def _begin_turn(self, prompt, **fields):
        self.before_turn = list(self.session.messages)
        self.has_replied = False
        self.tools.prompt_id = new_id()
        self.session.set_status("busy")
        self.session.add_message(
            "user", prompt, promptId=self.tools.prompt_id, origin={"kind": "human"}, **fields
        )
        self.terminal.show(f"> {prompt}")

    def _finish_turn(self, draft):
        """Work until the turn ends. As in Claude Code, the status is idle before the end is recorded."""
        try:
            reply = self._work()
        except ModelFailed as failure:
            self.session.set_status("idle")
            self.session.add_message(
                "assistant", _text(str(failure)), isApiErrorMessage=True, **failure.fields
            )
        except Escaped:
            self._interrupt(draft)
        else:
            self.tools.run_hooks("Stop", last_assistant_message=reply, background_tasks=[], session_crons=[])
            self.session.set_status("idle")
            self.session.add_record("system", subtype="turn_duration")

    def _interrupt(self, draft):
        """End the turn. Before the first reply, nothing is recorded and the prompt is put back."""
        if self.has_replied:
            self.session.set_status("idle")
            self.session.add_message("user", _text("[Request interrupted by user]"))
            return
        self.session.messages = self.before_turn
        self.terminal.history.pop()
        self.terminal.draft = draft
        self.terminal.draw()
        self.session.set_status("idle")

    def _work(self):
        """Call the tools that the model asks for, and return its last reply."""
        while True:
            blocks = ask_model(self.terminal, self._request())
            self.has_replied = True
            self.session.add_reply(blocks)
            calls = [block for block in blocks if block["type"] == "tool_use"]
            if not calls:
                reply = "".join(block["text"] for block in blocks)
                self.terminal.show(f"● {reply}")
                return reply
            for call in calls:
                output = self.tools.call(call["name"], call["input"])
                result = {"type": "tool_result", "tool_use_id": call["id"], "content": output}
                self.session.add_message("user", [result])

    def _request(self):
        return {
            "model": self.options.get("--model", "scripted"),
            "system": f"Primary working directory: {self.session.cwd}",
            "tools": ["Bash", "Write", "AskUserQuestion"],
            "messages": self.session.messages,
        }


def _text(text):
    return [{"type": "text", "text": text}]
