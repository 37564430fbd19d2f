"""Whether a new worktree will lack the dependencies that the main checkout has."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from dispatcher.project import CONFIG_FILE, FOLDER, Project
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
        line = _setup_line(main, missing)
        found.append(
            f"the worktree lacks the main checkout's {' and '.join(missing)}, so the agent may be unable "
            f"to run tests; add this line to {FOLDER}/{CONFIG_FILE}: {line}"
        )
    return found


def _missing(main: Path, worktree: Path) -> list[str]:
    """Return the paths of the dependencies that are installed for the main checkout alone."""
    installed = [str(file.parent) for file in _find(main, ["*/pyvenv.cfg"])]
    if not installed and _is_active_for(main, "VIRTUAL_ENV") and not (worktree / ".venv").exists():
        installed.append("virtual environment")
    installed += [str(path) for path in _find(main, _NODE_INSTALLS)]
    return [name for name in installed if not (worktree / name).exists() and not _is_committed(main, name)]


def _find(main: Path, patterns: Sequence[str]) -> list[Path]:
    """Return what matches at the top of the checkout, or else in its committed folders, such as `web/`.

    An install at the top serves the folders too, as a workspace's does.
    """
    if at_the_top := [path.relative_to(main) for pattern in patterns for path in main.glob(pattern)]:
        return sorted(at_the_top)
    below = [path.relative_to(main) for pattern in patterns for path in main.glob(f"*/{pattern}")]
    return sorted(path for path in below if _is_committed(main, path.parts[0]))


def _setup_line(main: Path, missing: Sequence[str]) -> str:
    """Return the config's line that installs what is missing, if each folder's files suggest a command."""
    from dispatcher.project.setup_proposal import config_line, propose_setup  # Slow to import.

    commands = []
    for folder in sorted({os.path.dirname(path) for path in missing}):
        command = propose_setup(main / folder)
        if not command:
            return config_line("YOUR INSTALL COMMAND")
        commands.append(f"(cd {shlex.quote(f'./{folder}')} && {command})" if folder else command)
    return config_line(" && ".join(commands))


def _is_active_for(main: Path, variable: str) -> bool:
    """Whether the variable names a Python environment outside the main checkout that imports its code."""
    if not os.environ.get(variable):
        return False
    prefix = Path(os.path.realpath(os.environ[variable]))
    return not prefix.is_relative_to(main) and installs_from(prefix, main)


def _is_committed(main: Path, name: str) -> bool:
    return git_maybe(main, "cat-file", "-e", f"HEAD:{name}") is not None
