"""What a pane's fence is told, and what a marker keeps of its agent."""

import json
from collections.abc import Sequence
from pathlib import Path

from dispatcher.hooks.inputs import CONFIG_FILE, HAS_RUN_FILE
from dispatcher.model.dispatch import Dispatch
from dispatcher.model.turn import Turn
from dispatcher.store import marker_files
from dispatcher.store.folders import pane_dir
from dispatcher.store.markers import Marker
from dispatcher.system.files import write_whole
from dispatcher.system.git import Repo
from dispatcher.system.json_files import read_object
from dispatcher.system.polling import poll
from dispatcher.turns.agent_pane import AgentPane

# In a pane's folder: the launch's `Command.own_files`.
_OWN_FILES = "own-files.json"
# How long after its first receipt an agent may run its start-up hooks. Only a pane with no fence waits.
_HOOK_LAG_S = 2


def write_fence_config(repo: Repo, marker: Marker, turn: Turn) -> None:
    """Tell the pane's fence which dispatch and which turn it guards."""
    agent = AgentPane.of(repo, marker)
    if not agent.pane_dir:
        return
    config = {
        "marker": str(marker_files.path_of(repo, marker.id)),
        "token": turn.token,
        "turn": turn.number,
        "main": str(repo.main),
        "common_dir": str(repo.common_dir),
        "edit_tools": agent.runtime.edit_tools,
        "shell_tools": agent.runtime.shell_tools,
        "catch_up": turn.state.is_over,
    }
    write_whole(agent.pane_dir / CONFIG_FILE, json.dumps(config).encode(), durable=False)


def is_fenced(repo: Repo, marker: Marker) -> bool:
    """Return whether our hook has been seen to run in the dispatch's pane."""
    if not marker.pane_dir_name:
        return False
    return (pane_dir(repo, marker.pane_dir_name) / HAS_RUN_FILE).exists()


def confirm_fence(repo: Repo, marker: Marker, receipt: Dispatch) -> None:
    """Add a warning to the receipt if a launched agent has taken its text, and has run no hook of ours."""
    if receipt.fenced or not receipt.delivered or not marker.pane_dir_name:
        return
    runtime = AgentPane.of(repo, marker).runtime
    if not runtime.edit_tools:
        return
    receipt.fenced = poll(lambda: is_fenced(repo, marker), _HOOK_LAG_S)
    if not receipt.fenced:
        receipt.warnings += (
            f"{runtime.title} has run no hook of ours, so it has no fence and no quota; "
            'see "no fence if" in docs/runtimes.md',
        )


def note_own_files(folder: Path, patterns: Sequence[str]) -> None:
    """Keep in a pane's folder what its agent may write for itself, whichever dispatch it works on."""
    if patterns:
        write_whole(folder / _OWN_FILES, json.dumps({"patterns": patterns}).encode(), durable=False)


def note_agent(marker: Marker, agent: AgentPane) -> None:
    """Put in the marker which agent works on the dispatch. The caller saves it."""
    marker.runtime = agent.runtime.name
    marker.pane = agent.pane
    marker.agent = agent.process
    marker.pane_dir_name = agent.pane_dir.name if agent.pane_dir else None
    if agent.pane_dir and marker.shared_paths is not None:
        own_files = read_object(agent.pane_dir / _OWN_FILES).get("patterns", [])
        marker.shared_paths += tuple(pattern for pattern in own_files if pattern not in marker.shared_paths)
