"""The environment of all that runs in a dispatch's worktree, made from that of our caller."""

import os

from dispatcher.lifecycle import leftovers, tool_paths
from dispatcher.lifecycle.launcher import PANE_VARIABLES
from dispatcher.runtimes import registry
from dispatcher.store.markers import Marker
from dispatcher.system import git, processes
from dispatcher.system.git import Repo
from dispatcher.workspace import preparation

# These describe the sender's terminal, and would be wrong in the pane.
_TERMINAL_VARIABLES = (*PANE_VARIABLES, "COLUMNS", "LINES", "TERMCAP")
# How the variables begin by which an agent's shell turns off git's hooks and editor.
_AGENTS_GIT_SETTINGS = ("GIT_CONFIG_COUNT", "GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_", "GIT_EDITOR")
# A sender that is itself dispatched has these, and they are not the new dispatch's.
_SENDERS_OWN = ("DISPATCH_PORT", leftovers.MARK, preparation.MARK)
# What Python sets LC_CTYPE to when it starts in the C locale.
_COERCED_LOCALES = ("C.UTF-8", "C.utf8", "UTF-8")


def for_dispatch(repo: Repo, marker: Marker) -> dict[str, str]:
    """Return the whole environment for a command in the marker's worktree."""
    environment = _of_caller()
    environment |= tool_paths.repointed(repo, marker.worktree_path, environment)
    environment["PWD"] = marker.worktree
    environment["DISPATCH_ID"] = marker.id
    environment["DISPATCH_MAIN"] = str(repo.main)
    environment["DISPATCH_WORKTREE"] = marker.worktree
    if marker.port:
        environment["DISPATCH_PORT"] = str(marker.port)
    return environment


def for_agent(repo: Repo, marker: Marker) -> dict[str, str]:
    """Return the same, with the mark by which `close` finds what the agent has left running."""
    return for_dispatch(repo, marker) | {leftovers.MARK: marker.token}


def _of_caller() -> dict[str, str]:
    """Return our caller's environment, less what belongs to its terminal or to an agent's shell."""
    environment = git.environment()
    _undo_locale_coercion(environment)
    marks = environment.keys() & registry.shell_marks()
    dropped = {*marks, *_TERMINAL_VARIABLES, *_SENDERS_OWN}
    if marks:
        dropped |= {name for name in environment if name.startswith(_AGENTS_GIT_SETTINGS)}
    # A variable with no name can be inherited, but Python refuses to pass it on.
    return {name: value for name, value in environment.items() if name and name not in dropped}


def _undo_locale_coercion(environment: dict[str, str]) -> None:
    """Put LC_CTYPE back as this process was given it."""
    if environment.get("LC_CTYPE") not in _COERCED_LOCALES:
        return
    given = processes.environment(os.getpid())
    if "LC_CTYPE" in given:
        environment["LC_CTYPE"] = given["LC_CTYPE"]
    elif given:
        del environment["LC_CTYPE"]
