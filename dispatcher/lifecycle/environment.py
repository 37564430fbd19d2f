"""The environment that a launched agent gets from its sender."""

import os
from pathlib import Path

from dispatcher.lifecycle.launcher import PANE_VARIABLES
from dispatcher.runtimes import registry
from dispatcher.system import git, processes

# These describe the sender's terminal, and would be wrong in the pane.
_TERMINAL_VARIABLES = (*PANE_VARIABLES, "COLUMNS", "LINES", "TERMCAP")
# How the variables begin by which an agent's shell turns off git's hooks and editor.
_AGENTS_GIT_SETTINGS = ("GIT_CONFIG_COUNT", "GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_", "GIT_EDITOR")
# What Python sets LC_CTYPE to when it starts in the C locale.
_COERCED_LOCALES = ("C.UTF-8", "C.utf8", "UTF-8")


def for_agent(worktree: Path) -> dict[str, str]:
    """Return our caller's environment, less what belongs to its terminal or to an agent's shell."""
    environment = git.environment()
    _undo_locale_coercion(environment)
    marks = environment.keys() & registry.shell_marks()
    dropped = {*marks, *_TERMINAL_VARIABLES}
    if marks:
        dropped |= {name for name in environment if name.startswith(_AGENTS_GIT_SETTINGS)}
    # A variable with no name can be inherited, but Python refuses to pass it on.
    kept = {name: value for name, value in environment.items() if name and name not in dropped}
    return kept | {"PWD": str(worktree)}


def _undo_locale_coercion(environment: dict[str, str]) -> None:
    """Put LC_CTYPE back as this process was given it."""
    if environment.get("LC_CTYPE") not in _COERCED_LOCALES:
        return
    given = processes.environment(os.getpid())
    if "LC_CTYPE" in given:
        environment["LC_CTYPE"] = given["LC_CTYPE"]
    elif given:
        del environment["LC_CTYPE"]
