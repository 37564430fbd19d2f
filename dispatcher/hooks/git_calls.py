"""Finding where a shell script would run git."""

import os
from collections.abc import Mapping

from dispatcher.hooks.shell_calls import calls_in

_GIT_OPTIONS_WITH_A_VALUE = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env")


class GitCall:
    """One run of git. Its paths are absolute, or hold `UNKNOWN`."""

    def __init__(self, arguments: list[str], folder: str, variables: Mapping[str, str]) -> None:
        options = {"--git-dir": variables.get("GIT_DIR"), "--work-tree": variables.get("GIT_WORK_TREE")}
        rest = list(arguments)
        while rest and rest[0].startswith("-"):
            name, has_value, value = rest.pop(0).partition("=")
            if name in _GIT_OPTIONS_WITH_A_VALUE and not has_value and rest:
                value = rest.pop(0)
            if name == "-C":
                folder = os.path.join(folder, value)
            options[name] = value
        git_dir, work_tree = options["--git-dir"], options["--work-tree"]
        self.folder = folder
        self.git_dir = os.path.join(folder, git_dir) if git_dir else None
        self.work_tree = os.path.join(folder, work_tree) if work_tree else None
        self.subcommand = rest[0] if rest else ""
        self.arguments = rest[1:]


def git_calls(script: str, folder: str, variables: Mapping[str, str]) -> list[GitCall]:
    """Return the runs of git that can be read from a script which starts in `folder`."""
    calls = calls_in(script, folder, variables)
    return [GitCall(call.arguments, call.folder, call.variables) for call in calls if call.program == "git"]
