"""The `setup` command that a project's files suggest."""

import shlex
from pathlib import Path
from typing import NamedTuple

import yaml

from dispatcher.project.python_tools import PythonTools


class Installer(NamedTuple):
    program: str
    files: tuple[str, ...]  # It is the project's installer if all of these are there.
    command: str


# Of each language's installers, the first that fits is taken. None of them changes a lock file.
# With no lock file, only what is installed shows that the project needs anything.
_PIP = "python3 -m venv .venv && .venv/bin/pip install"
# Poetry would install into the active environment, which a new worktree does not have yet.
_POETRY = "env -u VIRTUAL_ENV POETRY_VIRTUALENVS_IN_PROJECT=true poetry install"
_PYTHON = (
    Installer("uv", ("uv.lock",), "uv sync --frozen"),
    Installer("poetry", ("poetry.lock",), _POETRY),
    Installer("pip", (".venv", "requirements.txt"), f"{_PIP} -r requirements.txt"),
    Installer("pip", (".venv", "pyproject.toml"), f"{_PIP} -e ."),
    Installer("pip", (".venv", "setup.py"), f"{_PIP} -e ."),
)
_NODE = (
    Installer("pnpm", ("pnpm-lock.yaml",), "pnpm install --frozen-lockfile"),
    Installer("yarn", ("yarn.lock", ".yarnrc.yml"), "yarn install --immutable"),
    Installer("yarn", ("yarn.lock",), "yarn install --frozen-lockfile"),
    Installer("npm", ("package-lock.json",), "npm ci"),
    Installer("npm", ("npm-shrinkwrap.json",), "npm ci"),
    Installer("npm", ("node_modules", "package.json"), "npm install --no-package-lock"),
)


def propose_setup(checkout: Path) -> str | None:
    """Return a command that installs the checkout's dependencies, or None if its files suggest none."""
    commands = []
    if python := python_installer(checkout):
        arguments = _arguments_for_tools(python, PythonTools(checkout))
        commands.append(f"{python.command} {shlex.join(arguments)}".strip())
    if node := node_installer(checkout):
        commands.append(node.command)
    return " && ".join(commands) or None


def python_installer(checkout: Path) -> Installer | None:
    """Return what would fill a new worktree's `.venv`."""
    return _first_that_fits(_PYTHON, checkout)


def node_installer(checkout: Path) -> Installer | None:
    """Return what would fill a new worktree's `node_modules`."""
    return _first_that_fits(_NODE, checkout)


def _first_that_fits(installers: tuple[Installer, ...], checkout: Path) -> Installer | None:
    for installer in installers:
        if all((checkout / file).exists() for file in installer.files):
            return installer
    return None


def _arguments_for_tools(installer: Installer, tools: PythonTools) -> list[str]:
    """Return the arguments with which an installer brings the project's test runner and linters too."""
    if installer.program == "pip":
        return _pip_arguments(installer, tools)
    arguments = []
    for extra in tools.extras:
        arguments += ["--extra" if installer.program == "uv" else "--extras", extra.name]
    if installer.program == "uv":
        for group in tools.groups:
            if group.name != "dev":  # That one comes by default.
                arguments += ["--group", group.name]
    return arguments


def _pip_arguments(installer: Installer, tools: PythonTools) -> list[str]:
    arguments = []
    for file in tools.requirement_files:
        if file.name not in installer.files:
            arguments += ["-r", file.name]
    if tools.extras:
        arguments += ["-e", f".[{','.join(extra.name for extra in tools.extras)}]"]
    listed = {tool for found in tools.requirement_files + tools.extras for tool in found.tools}
    return arguments + [tool for tool in tools.used() if tool not in listed]


def config_line(setup: str) -> str:
    """Return the line of `config.yaml` that sets this command."""
    return yaml.safe_dump({"setup": setup}, width=float("inf")).strip()
