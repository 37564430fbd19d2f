"""What a pane's fence is told, and what a marker keeps of its agent."""

import json

from dispatcher.hooks.inputs import CONFIG_FILE
from dispatcher.model.turn import Turn
from dispatcher.store import marker_files
from dispatcher.store.markers import Marker
from dispatcher.system.files import write_whole
from dispatcher.system.git import Repo
from dispatcher.turns.agent_pane import AgentPane

# In a pane's folder, if its agent runs our hook.
FENCED = "fenced"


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
        "catch_up": turn.state.is_over,
    }
    write_whole(agent.pane_dir / CONFIG_FILE, json.dumps(config).encode(), durable=False)


def is_fenced(agent: AgentPane) -> bool:
    return agent.pane_dir is not None and (agent.pane_dir / FENCED).exists()


def note_agent(marker: Marker, agent: AgentPane) -> None:
    """Put in the marker which agent works on the dispatch. The caller saves it."""
    marker.runtime = agent.runtime.name
    marker.pane = agent.pane
    marker.agent = agent.process
    marker.pane_dir_name = agent.pane_dir.name if agent.pane_dir else None
    marker.fenced = is_fenced(agent)
