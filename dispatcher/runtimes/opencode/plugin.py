"""Our side of `plugin.js`: putting it in a pane's folder, and reading what it writes there."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from dispatcher.runtimes.opencode import INHERITED
from dispatcher.runtimes.values import Agent, Launch
from dispatcher.store import codec
from dispatcher.system.json_files import read_lines, read_object

_PLUGIN_FILE = "plugin.js"
_SETTINGS_FILE = "plugin-settings.json"
_SET_UP_FILE = "set-up.json"
_SESSIONS_FILE = "sessions.jsonl"
_PULSE_FILE = "pulse"


@dataclass
class Report:
    """What a running opencode has loaded, and what its role asked for."""

    commands: dict[str, str]  # For each name, the placeholders and backticks of its template.
    agents: list[str]
    models: dict[str, list[str]]  # For each name, the efforts that it takes.
    model: str | None = None
    effort: str | None = None


def path_in(pane_dir: Path) -> Path:
    return pane_dir / _PLUGIN_FILE


def install(launch: Launch, config_variable: str, npm_variables: Sequence[str]) -> None:
    """Write the plugin and its settings. It keeps the given variables out of the agent's shell."""
    settings = {
        "fence": list(launch.fence),
        "model": launch.model,
        "effort": launch.effort,
        "set_up_file": str(launch.pane_dir / _SET_UP_FILE),
        "sessions_file": str(launch.pane_dir / _SESSIONS_FILE),
        "pulse_file": str(launch.pane_dir / _PULSE_FILE),
        "npm_variables": list(npm_variables),
        "config_variable": config_variable,
        "inherited_variable": INHERITED,
    }
    (launch.pane_dir / _SETTINGS_FILE).write_text(json.dumps(settings))
    source = Path(__file__).with_name(_PLUGIN_FILE)
    path_in(launch.pane_dir).write_bytes(source.read_bytes())


def is_installed(agent: Agent) -> bool:
    return agent.pane_dir is not None and path_in(agent.pane_dir).exists()


def report(agent: Agent) -> Report | None:
    """Return the plugin's report, or None if the agent has no plugin or is still loading."""
    if agent.pane_dir is None:
        return None
    fields = read_object(agent.pane_dir / _SET_UP_FILE)
    return codec.convert(fields, Report) if fields else None


def pulse(agent: Agent) -> Path | None:
    """Return the file that the plugin writes whenever this agent does something, if there is one."""
    if agent.pane_dir is None or not (agent.pane_dir / _PULSE_FILE).exists():
        return None
    return agent.pane_dir / _PULSE_FILE


def sessions(agent: Agent) -> set[str]:
    """Return the sessions in which the plugin has seen this agent take a prompt."""
    if agent.pane_dir is None:
        return set()
    lines = read_lines(agent.pane_dir / _SESSIONS_FILE, 0)
    return {line["id"] for line, _ in lines if "id" in line}
