"""The guard's rule for tmux: nothing is typed into a dispatched agent's pane."""

import os

from dispatcher.hooks.guard_inputs import Denial, GuardConfig, live_dispatches
from dispatcher.hooks.shell_calls import UNKNOWN, Call

_SENDING = ("send-keys", "send-key", "send")
_TYPING = (*_SENDING, "send-prefix", "paste-buffer", "pasteb", "paste")
_STARTING = (
    *("new-session", "new", "new-window", "neww", "split-window", "splitw", "split"),
    *("respawn-pane", "respawnp", "respawn-window", "respawnw"),
)
# The letters of the options that take a value: tmux's own, and those of the commands above.
_CLIENT_VALUES = "cfLST"
_TYPING_VALUES = "bcNst"
_STARTING_VALUES = "ceFlnpstxy"
_ENTER = ("Enter", "C-m")


class TmuxCommand:
    """One command of a run of tmux."""

    def __init__(self, client_options: dict[str, str], words: list[str]) -> None:
        self.client_options = client_options
        self.name = words[0]
        with_values = _STARTING_VALUES if self.name in _STARTING else _TYPING_VALUES
        self.options, self.operands = _split_options(words[1:], with_values)

    def script(self) -> str:
        """Return the shell script that it would start in a new pane, or would type and enter."""
        if self.name in _STARTING:
            return " ".join(self.operands)
        if self.name in _SENDING and self.operands and self.operands[-1] in _ENTER:
            return "".join(self.operands[:-1])
        return ""


def commands_of(call: Call) -> list[TmuxCommand]:
    """Return the commands of a run of tmux, which semicolons part."""
    client_options, words = _split_options(call.arguments, _CLIENT_VALUES)
    groups: list[list[str]] = [[]]
    for word in words:
        if word != ";":
            groups[-1].append(word.removesuffix(";"))
        if word.endswith(";"):
            groups.append([])
    return [TmuxCommand(client_options, group) for group in groups if group]


def typing_denial(config: GuardConfig, call: Call, command: TmuxCommand) -> Denial | None:
    """Return why the command may not run, if it types into a dispatch's pane."""
    if command.name not in _TYPING:
        return None
    owners = {dispatch.pane: dispatch.id for dispatch in live_dispatches(config) if dispatch.pane}
    if not owners:
        return None
    question = _question_about_target(call, command)
    if any(UNKNOWN in word for word in question):
        reason = f"That may be a dispatch's pane. {_instead('ID')} For any other pane, spell out its name."
        return Denial("pane", command.name, reason)

    from dispatcher.hooks import programs

    variables = {name: value for name, value in call.variables.items() if UNKNOWN not in value}
    pane = programs.ask_tmux(question, variables).rpartition("\n")[2]
    owner = owners.get(pane)
    if not owner:
        return None
    return Denial("pane", command.name, f"That is the pane of {owner}. {_instead(owner)}", owner)


def _question_about_target(call: Call, command: TmuxCommand) -> list[str]:
    """Return the arguments with which tmux prints the server and the pane that the command is aimed at."""
    server = []
    if "S" in command.client_options:
        server = ["-S", os.path.join(call.folder, command.client_options["S"])]
    elif "L" in command.client_options:
        server = ["-L", command.client_options["L"]]
    target = ["-t", command.options["t"]] if "t" in command.options else []
    # This fails if there is no such pane, where `display-message` would take another.
    must_exist = ["capture-pane", "-p", "-E", "0", *target]
    return [*server, *must_exist, ";", "display-message", "-p", *target, "#{pid} #{pane_id}"]


def _instead(dispatch_id: str) -> str:
    return (
        f'Raw keys get no receipt, so nothing was run. Use `dispatch-ticket say {dispatch_id} "TEXT"`, '
        "or its `answer`, `interrupt` or `resubmit`."
    )


def _split_options(words: list[str], with_values: str) -> tuple[dict[str, str], list[str]]:
    """Return the leading options that have a value, by their letters, and the words after all options."""
    options = {}
    rest = list(words)
    while rest and rest[0].startswith("-"):
        word = rest.pop(0)
        if word == "--":
            break
        for index, letter in enumerate(word):
            if letter in with_values:
                value = word[index + 1 :]
                options[letter] = rest.pop(0) if rest and not value else value
                break
    return options, rest
