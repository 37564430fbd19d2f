"""What an orchestrator's guard is told."""

import json
from collections.abc import Sequence
from pathlib import Path

from dispatcher.hooks.guard_inputs import CONFIG_FILE
from dispatcher.runtimes.protocol import Runtime
from dispatcher.runtimes.registry import RUNTIMES
from dispatcher.store.folders import ensure_state_dir
from dispatcher.system.git import Repo


def write_guard_config(folder: Path, repo: Repo, runtime: Runtime, allowed_types: Sequence[str]) -> None:
    """Write the guard's config in `folder`. Subagents of `allowed_types` pass, as do those that only read."""
    subagent_tools = {}
    for name, tool in runtime.subagent_tools.items():
        subagent_tools[name] = [tool.type_key, [*tool.read_only_types, *allowed_types]]
    agent_programs = {}
    for each in RUNTIMES:
        if each.package:
            agent_programs[each.executable] = each.chores
            agent_programs[each.package] = each.chores
    config = {
        "main": str(repo.main),
        "common_dir": str(repo.common_dir),
        "state_dir": str(ensure_state_dir(repo)),
        "edit_tools": runtime.edit_tools,
        "shell_tools": runtime.shell_tools,
        "subagent_tools": subagent_tools,
        "agent_programs": agent_programs,
    }
    (folder / CONFIG_FILE).write_text(json.dumps(config))
