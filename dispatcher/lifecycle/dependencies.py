"""Whether a new worktree will lack the dependencies that the main checkout has."""

import os
from pathlib import Path

from dispatcher.project import CONFIG_FILE, FOLDER, Project
from dispatcher.project.setup_proposal import config_line, propose_setup
from dispatcher.system.git import git_maybe
from dispatcher.workspace.editable import installs_from, is_in_default_python

_NODE_INSTALLS = ("node_modules", ".pnp.cjs")


def warnings(project: Project, worktree: Path) -> list[str]:
    """Return what `send` says if the agent will not be able to test its own code."""
    main = project.repo.main
    if worktree == main:
        return []
    found = []
    if _is_active_for(main, "CONDA_PREFIX"):
        found.append(
            f"the active conda environment, {os.environ['CONDA_PREFIX']}, imports the main checkout's code, "
            "and so would the agent's tests; deactivate it before you send, and have `setup` make another"
        )
    elif not project.config.setup and not os.environ.get("VIRTUAL_ENV") and is_in_default_python(main):
        found.append(
            "your `python3` imports the main checkout's code, and so would the agent's tests; "
            f"have `setup` in {FOLDER}/{CONFIG_FILE} make a .venv and install the project there"
        )
    if not project.config.setup and (missing := _missing(main, worktree)):
        line = config_line(propose_setup(main) or "YOUR INSTALL COMMAND")
        found.append(
            f"the worktree lacks the main checkout's {' and '.join(missing)}, so the agent may be unable "
            f"to run tests; add this line to {FOLDER}/{CONFIG_FILE}: {line}"
        )
    return found


def _missing(main: Path, worktree: Path) -> list[str]:
    """Return the names of the dependencies that are installed for the main checkout alone."""
    installed = sorted(file.parent.name for file in main.glob("*/pyvenv.cfg"))
    if not installed and _is_active_for(main, "VIRTUAL_ENV") and not (worktree / ".venv").exists():
        installed.append("virtual environment")
    installed += [name for name in _NODE_INSTALLS if (main / name).exists()]
    return [name for name in installed if not (worktree / name).exists() and not _is_committed(main, name)]


def _is_active_for(main: Path, variable: str) -> bool:
    """Whether the variable names a Python environment outside the main checkout that imports its code."""
    if not os.environ.get(variable):
        return False
    prefix = Path(os.path.realpath(os.environ[variable]))
    return not prefix.is_relative_to(main) and installs_from(prefix, main)


def _is_committed(main: Path, name: str) -> bool:
    return git_maybe(main, "cat-file", "-e", f"HEAD:{name}") is not None
