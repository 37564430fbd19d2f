"""The `setup` command that a project's files suggest."""

from pathlib import Path
from typing import NamedTuple

import yaml


class _Installer(NamedTuple):
    files: tuple[str, ...]  # It is the project's installer if all of these are there.
    command: str


# Of each language's installers, the first that fits is taken. None of them changes a lock file.
_PYTHON = (
    _Installer(("uv.lock",), "uv sync --frozen"),
    # Poetry would install into the active environment, which a new worktree does not have yet.
    _Installer(("poetry.lock",), "env -u VIRTUAL_ENV POETRY_VIRTUALENVS_IN_PROJECT=true poetry install"),
)
_NODE = (
    _Installer(("pnpm-lock.yaml",), "pnpm install --frozen-lockfile"),
    _Installer(("yarn.lock", ".yarnrc.yml"), "yarn install --immutable"),
    _Installer(("yarn.lock",), "yarn install --frozen-lockfile"),
    _Installer(("package-lock.json",), "npm ci"),
    _Installer(("npm-shrinkwrap.json",), "npm ci"),
)
# With no lock file, only what is installed shows that the project needs anything.
_PIP = "python3 -m venv .venv && .venv/bin/pip install"
_UNLOCKED_PYTHON = (
    _Installer((".venv", "requirements.txt"), f"{_PIP} -r requirements.txt"),
    _Installer((".venv", "pyproject.toml"), f"{_PIP} -e ."),
    _Installer((".venv", "setup.py"), f"{_PIP} -e ."),
)
_UNLOCKED_NODE = (_Installer(("node_modules", "package.json"), "npm install --no-package-lock"),)


def propose_setup(checkout: Path) -> str | None:
    """Return a command that installs the checkout's dependencies, or None if its files suggest none."""
    commands = []
    for installers in (_PYTHON + _UNLOCKED_PYTHON, _NODE + _UNLOCKED_NODE):
        for installer in installers:
            if all((checkout / file).exists() for file in installer.files):
                commands.append(installer.command)
                break
    return " && ".join(commands) or None


def config_line(setup: str) -> str:
    """Return the line of `config.yaml` that sets this command."""
    return yaml.safe_dump({"setup": setup}, width=float("inf")).strip()
