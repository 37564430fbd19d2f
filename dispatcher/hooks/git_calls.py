"""Finding where a shell script would run git, by following its changes of folder and its variables."""

import os
from collections.abc import Mapping

from dispatcher.hooks.shell_syntax import Command, Subshell, Unreadable, Word, parse

# Stands for a value that only running the script would tell. No real path or argument holds this character.
UNKNOWN = "\0"
_KEYWORDS = ("{", "!", "if", "then", "elif", "else", "while", "until", "do")
# These run the command that follows their own options and numbers.
_WRAPPERS = ("builtin", "command", "env", "exec", "nice", "nohup", "time", "timeout")
_SHELLS = ("sh", "bash", "dash", "ksh", "zsh")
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
    shell = _Shell(folder, variables, found=[])
    shell.follow_script(script)
    return shell.found


class _Shell:
    """A shell's state, as far as it decides where git runs."""

    def __init__(self, folder: str, variables: Mapping[str, str], found: list[GitCall]) -> None:
        self.folder = folder
        self.variables = {**variables, "PWD": folder}
        self.pushed: list[str] = []
        self.found = found

    def follow_script(self, script: str) -> None:
        try:
            self._follow(parse(script))
        except (Unreadable, RecursionError):
            return

    def _child(self) -> "_Shell":
        return _Shell(self.folder, self.variables, self.found)

    def _follow(self, subshell: Subshell) -> None:
        for step in subshell.steps:
            if isinstance(step, Command):
                self._follow_command([self._expand(word) for word in step.words])
            else:
                self._child()._follow(step)

    def _expand(self, word: Word) -> str:
        parts = (
            part if isinstance(part, str) else self.variables.get(part.variable, UNKNOWN) for part in word
        )
        return "".join(parts)

    def _follow_command(self, words: list[str]) -> None:
        assigned = _take_prefixes(words)
        if not words:
            self.variables |= assigned
            return
        program, arguments = os.path.basename(words[0]), words[1:]
        if program == "git":
            self.found.append(GitCall(arguments, self.folder, self.variables | assigned))
        elif program in _SHELLS:
            child = self._child()
            child.variables |= assigned
            child.follow_script(_script_of(arguments))
        else:
            self._follow_builtin(program, arguments)

    def _follow_builtin(self, name: str, arguments: list[str]) -> None:
        operands = [word for word in arguments if word == "-" or not word.startswith("-")]
        match name:
            case "cd":
                self._change_folder(operands[0] if operands else self.variables.get("HOME", UNKNOWN))
            case "pushd":
                self.pushed.append(self.folder)
                self._change_folder(operands[0] if operands else UNKNOWN)
            case "popd":
                self._change_folder(self.pushed.pop() if self.pushed else UNKNOWN)
            case "export":
                self.variables |= _take_prefixes(operands)
            case "unset" | "read" | "for":
                for variable in operands:
                    self.variables.pop(variable, None)
            case "eval":
                self.follow_script(" ".join(arguments))

    def _change_folder(self, target: str) -> None:
        if target == "-":
            target = self.variables.get("OLDPWD", UNKNOWN)
        self.variables["OLDPWD"] = self.folder
        folder = os.path.join(self.folder, target)
        self.folder = UNKNOWN if UNKNOWN in folder else os.path.normpath(folder)
        self.variables["PWD"] = self.folder


def _take_prefixes(words: list[str]) -> dict[str, str]:
    """Remove the keywords, wrappers and assignments before a program's name, and return the assignments."""
    assigned = {}
    is_wrapped = False
    while words:
        word = words[0]
        name, has_value, value = word.partition("=")
        is_wrappers_own = is_wrapped and (word.startswith("-") or word[:1].isdigit())
        if has_value and name.isidentifier():
            assigned[name] = value
        elif os.path.basename(word) in _WRAPPERS:
            is_wrapped = True
        elif word not in _KEYWORDS and not is_wrappers_own:
            break
        del words[0]
    return assigned


def _script_of(arguments: list[str]) -> str:
    """Return the script that a shell is given with `-c`, or with a group of options such as `-lc`."""
    for index, option in enumerate(arguments[:-1]):
        if option.startswith("-") and not option.startswith("--") and "c" in option:
            return arguments[index + 1]
    return ""
