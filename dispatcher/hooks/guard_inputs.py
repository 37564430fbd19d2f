"""What the guard reads, and what it answers."""

import json
import os

from dispatcher.hooks.inputs import EditTool, ShellTool, Tools

CONFIG_FILE = "guard.json"  # In the orchestrator's temporary folder.


class Denial:
    """A call that is denied. `rule` and `subject` go to the audit log, and `reason` to the agent."""

    def __init__(self, rule: str, subject: str, reason: str, dispatch_id: str = "") -> None:
        self.rule = rule
        self.subject = subject
        self.reason = reason
        self.dispatch_id = dispatch_id


class SubagentTool:
    """Where a tool's input has the type of the subagent to start, and the types that pass."""

    def __init__(self, type_key: str, allowed: list[str]) -> None:
        self.type_key = type_key
        self.allowed = allowed


class GuardConfig(Tools):
    """The repository and the tools of one orchestrator. `lifecycle/guard_config.py` writes it."""

    def __init__(self, folder: str) -> None:
        with open(os.path.join(folder, CONFIG_FILE), "rb") as file:
            stored = json.load(file)
        self.main_checkout: str = stored["main"]
        self.common_dir: str = stored["common_dir"]
        self.state_dir: str = stored["state_dir"]
        self.edit_tools = {name: EditTool(*tool) for name, tool in stored["edit_tools"].items()}
        self.shell_tools = {name: ShellTool(*tool) for name, tool in stored["shell_tools"].items()}
        self.subagent_tools = {name: SubagentTool(*tool) for name, tool in stored["subagent_tools"].items()}
        # For each name of an agent CLI or of its package, the subcommands that start no agent.
        self.agent_programs: dict[str, list[str]] = stored["agent_programs"]


class LiveDispatch:
    """What a marker says that its dispatch holds."""

    def __init__(self, marker_path: str) -> None:
        with open(marker_path, "rb") as file:
            stored = json.load(file)
        self.id: str = stored["id"]
        self.worktree: str = os.path.realpath(stored["worktree"])
        self.footprint: list[str] = stored["footprint"]
        self.shared_paths: list[str] = stored["shared_paths"] or []
        self.output_path: str | None = stored["output_path"]
        pane = stored.get("pane")
        self.pane = f"{pane['server_pid']} {pane['id']}" if pane else None


def live_dispatches(config: GuardConfig) -> list[LiveDispatch]:
    """Return the dispatches that are live now."""
    folder = os.path.join(config.state_dir, "markers")
    if not os.path.isdir(folder):
        return []
    found = []
    for name in sorted(os.listdir(folder)):
        if not name.endswith(".json"):
            continue
        try:
            found.append(LiveDispatch(os.path.join(folder, name)))
        except (OSError, ValueError, KeyError, TypeError):
            continue  # It was just closed, or is damaged, which `status` reports. The others still count.
    return found
