"""Finding the programs that a shell script would run, by following its folder and its variables."""

import os
from collections.abc import Mapping

from dispatcher.hooks.shell_syntax import Command, Subshell, Unreadable, Word, parse

# Stands for a value that only running the script would tell. No real path or argument holds this character.
UNKNOWN = "\0"
_KEYWORDS = ("{", "!", "if", "then", "elif", "else", "while", "until", "do")
# These run the command that follows their own options and numbers.
_WRAPPERS = (
    *("builtin", "command", "env", "exec", "nice", "nohup"),
    *("setsid", "stdbuf", "sudo", "time", "timeout"),
)
# The options of each wrapper whose value is a word, which could be taken for the command.
_OPTIONS_WITH_A_WORD = {
    "env": ("-u", "--unset"),
    "exec": ("-a",),
    "sudo": ("-u", "-g"),
    "timeout": ("-s", "--signal"),
}
_SHELLS = ("sh", "bash", "dash", "ksh", "zsh")


class Call:
    """One run of a program. Any of its texts may hold `UNKNOWN`."""

    def __init__(
        self, words: list[str], outputs: list[str], folder: str, variables: Mapping[str, str]
    ) -> None:
        self.program = os.path.basename(words[0]) if words else ""
        self.arguments = words[1:]
        self.outputs = outputs  # The files that its output is redirected to.
        self.folder = folder
        self.variables = variables


def calls_in(script: str, folder: str, variables: Mapping[str, str]) -> list[Call]:
    """Return the calls that can be read from a script which starts in `folder`."""
    shell = _Shell(folder, variables, found=[])
    shell.follow_script(script)
    return shell.found


class _Shell:
    """A shell's state, as far as it decides what runs where."""

    def __init__(self, folder: str, variables: Mapping[str, str], found: list[Call]) -> None:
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
                self._follow_command(step)
            else:
                self._child()._follow(step)

    def _expand(self, word: Word) -> str:
        parts = (
            part if isinstance(part, str) else self.variables.get(part.variable, UNKNOWN) for part in word
        )
        return "".join(parts)

    def _follow_command(self, command: Command) -> None:
        words = [self._expand(word) for word in command.words]
        outputs = [self._expand(word) for word in command.outputs]
        assigned = _take_prefixes(words)
        if words[:1] == ["[["]:
            return  # It runs nothing, and its `>` compares.
        call = Call(words, outputs, self.folder, self.variables | assigned)
        self.found.append(call)
        if not words:
            self.variables |= assigned
            return
        if call.program in _SHELLS:
            child = self._child()
            child.variables |= assigned
            child.follow_script(_script_of(call.arguments))
        else:
            self._follow_builtin(call.program, call.arguments)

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
    wrapper = ""
    while words:
        word = words[0]
        name, has_value, value = word.partition("=")
        is_wrappers_own = wrapper and (word.startswith("-") or word[:1].isdigit())
        if word == "command" and words[1:2] in (["-v"], ["-V"]):
            break  # It only looks a program up.
        if has_value and name.isidentifier():
            assigned[name] = value
        elif os.path.basename(word) in _WRAPPERS:
            wrapper = os.path.basename(word)
        elif word in _OPTIONS_WITH_A_WORD.get(wrapper, ()) and len(words) > 1:
            options_value = words.pop(1)
            if wrapper == "env":
                assigned[options_value] = UNKNOWN  # It is unset, so the shell's own value does not hold.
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
