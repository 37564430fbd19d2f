"""What the hook reads: the tool call, the fence's config, and the dispatch's marker.

An agent may outlive an upgrade, so these must go on reading what earlier versions wrote.
"""

import json
import os
import re

CONFIG_FILE = "post.json"  # In the pane's folder.
HAS_RUN_FILE = "hook-has-run"  # There too. The hook makes it, as the proof that the pane has a fence.


class EditTool:
    """Where a file-editing tool's input names the files."""

    def __init__(self, key: str, pattern: str | None) -> None:
        self.key = key
        self.pattern = pattern  # A regular expression whose group is a path. With None, the value is one.

    def paths_in(self, tool_input: dict[str, object]) -> list[str]:
        value = tool_input.get(self.key)
        if not isinstance(value, str):
            return []
        if self.pattern:
            return re.findall(self.pattern, value)
        return [value]


class ShellTool:
    """Where a shell tool's input has the command, and the folder to run it in."""

    def __init__(self, command_key: str, folder_key: str | None) -> None:
        self.command_key = command_key
        self.folder_key = folder_key


class ShellCommand:
    """A script that the agent is about to run, and the folder that it starts in."""

    def __init__(self, script: str, folder: str) -> None:
        self.script = script
        self.folder = folder


class Tools:
    """A runtime's tools that edit files and that run commands, by their names."""

    edit_tools: dict[str, EditTool]
    shell_tools: dict[str, ShellTool]


class FenceConfig(Tools):
    """Which dispatch and which turn a pane's hook guards. `lifecycle/fence_config.py` writes it."""

    def __init__(self, pane_dir: str) -> None:
        with open(os.path.join(pane_dir, CONFIG_FILE), "rb") as file:
            stored = json.load(file)
        self.pane_dir = pane_dir
        self.marker_path: str = stored["marker"]
        self.token: str = stored["token"]
        self.turn: int = stored["turn"]
        self.main_checkout: str = stored["main"]
        self.common_dir: str = stored["common_dir"]
        self.edit_tools = {name: EditTool(*tool) for name, tool in stored["edit_tools"].items()}
        self.shell_tools = {name: ShellTool(*tool) for name, tool in stored.get("shell_tools", {}).items()}
        # Earlier versions stored a command here. Only whether there is one counts.
        self.turn_is_over = bool(stored.get("catch_up"))


class Quota:
    """How many tool calls a researcher has for each turn."""

    def __init__(self, calls: int, kept_for_output: int, pacing: str) -> None:
        self.calls = calls
        self.kept_for_output = kept_for_output
        self.pacing = pacing


class Limits:
    """What a marker allows its agent. It is read for each call, so that a grant counts at once."""

    def __init__(self, marker_path: str) -> None:
        with open(marker_path, "rb") as file:
            stored = json.load(file)
        self.dispatch_id: str = stored["id"]
        self.token: str = stored["token"]
        self.worktree: str = stored["worktree"]
        self.footprint: list[str] = stored["footprint"]
        self.shared_paths: list[str] | None = stored["shared_paths"]
        self.output_path: str | None = stored["output_path"]
        self.quota = Quota(*stored["quota"]) if stored["quota"] else None


class ToolCall:
    """What the agent is about to do, from the JSON that it gives its hooks."""

    def __init__(self, data: bytes) -> None:
        given = json.loads(data)
        self.tool: str = given.get("tool_name", "")
        self.input: dict[str, object] = given.get("tool_input") or {}
        self.folder: str | None = given.get("cwd")

    def edited_paths(self, config: Tools, worktree: str) -> list[str]:
        """Return the real path of each file that the call would edit."""
        tool = config.edit_tools.get(self.tool)
        if tool is None:
            return []
        folder = self.folder or worktree
        paths = [os.path.expanduser(path.strip()) for path in tool.paths_in(self.input)]
        return [os.path.realpath(os.path.join(folder, path)) for path in paths]

    def shell_command(self, config: Tools, worktree: str) -> ShellCommand | None:
        """Return what the call would run, if it is of a shell tool."""
        tool = config.shell_tools.get(self.tool)
        if tool is None:
            return None
        script = self.input.get(tool.command_key)
        if not isinstance(script, str):
            return None
        folder = self.folder or worktree
        chosen = self.input.get(tool.folder_key or "")
        if isinstance(chosen, str):
            folder = os.path.join(folder, chosen)
        return ShellCommand(script, folder)
