"""The tools that the model can call, and the hooks around them."""

import json
import os
import signal
import subprocess
from fnmatch import fnmatchcase

from terminal import Escaped

BLOCKING_EXIT_CODE = 2


class Tools:
    """`settings` has the content of each settings file."""

    def __init__(self, terminal, session, settings):
        self.terminal = terminal
        self.session = session
        self.settings = settings
        self.prompt_id = None

    def call(self, name, arguments):
        """Return the tool's result, or the words of a hook that blocks it."""
        if objection := self.run_hooks("PreToolUse", tool_name=name, tool_input=arguments):
            return objection
        tools = {"Bash": self._shell, "Write": self._write, "AskUserQuestion": self._ask}
        return tools[name](**arguments)

    def run_hooks(self, event, **fields):
        """Return what the hooks that block the event have printed."""
        fields |= {"hook_event_name": event, "prompt_id": self.prompt_id, "cwd": self.session.cwd}
        fields |= {"session_id": self.session.id, "transcript_path": self.session.transcript_path}
        payload = json.dumps(fields)
        objections = []
        for command in self._hook_commands(event):
            ran = subprocess.run(command, shell=True, input=payload, capture_output=True, text=True)
            if ran.returncode == BLOCKING_EXIT_CODE:
                objections.append(ran.stderr)
        return "".join(objections)

    def _hook_commands(self, event):
        if any(settings.get("disableAllHooks") for settings in self.settings):
            return
        for settings in self.settings:
            for group in settings.get("hooks", {}).get(event, []):
                yield from (hook["command"] for hook in group["hooks"])

    def _needs_approval(self, command):
        rules = [rule for one in self.settings for rule in one.get("permissions", {}).get("ask", [])]
        return any(fnmatchcase(f"Bash({command})", rule) for rule in rules)

    def _dialog(self, waiting_for, lines, choices):
        self.terminal.open_dialog(lines, choices)
        self.session.set_status("waiting", waitingFor=waiting_for)
        choice = choices[self.terminal.choose(len(choices))]
        self.session.set_status("busy")
        return choice

    def _shell(self, command):
        if self._needs_approval(command):
            lines = ["Bash command", command, "Do you want to proceed?"]
            if self._dialog("permission prompt", lines, ["Yes", "No"]) == "No":
                raise Escaped
        with subprocess.Popen(
            ["bash", "-c", command],
            env=os.environ | {"CLAUDECODE": "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        ) as shell:
            try:
                return self.terminal.read_all(shell.stdout.fileno()).strip()
            except (Escaped, SystemExit):
                os.killpg(shell.pid, signal.SIGKILL)
                raise

    def _write(self, file_path, content):
        os.makedirs(os.path.dirname(os.path.abspath(file_path)), exist_ok=True)
        with open(file_path, "w") as file:
            file.write(content)
        return f"File created successfully at: {file_path}"

    def _ask(self, questions):
        (asked,) = questions
        choices = [*(option["label"] for option in asked["options"]), "Type something."]
        answer = self._dialog("input needed", [asked["header"], asked["question"]], choices)
        return f'"{asked["question"]}"="{answer}"'
