"""Typing into Gemini CLI."""

import re
from collections.abc import Sequence
from pathlib import Path

from dispatcher.model.dialogs import Dialog
from dispatcher.model.errors import PaneNotReady, TurnFailed
from dispatcher.runtimes.gemini import settings, slash_commands
from dispatcher.runtimes.protocol import Input
from dispatcher.runtimes.terminal import BACKSPACE, ENTER, LOCAL_COMMANDS, arguments_of, command_of, pasted
from dispatcher.runtimes.values import Agent, Encoded, Keys
from dispatcher.system import processes
from dispatcher.system.screen import Screen

# In a plain prompt, such an `@` attaches whichever file has a name like what follows, and gains a space.
_FILE_MENTION = r"""(?<!\\)@(?="[^"\n]*"|[^ \t\n,;!?()\[\]{}."'`]|\.[^ \t\n])"""
_START_OF_PATH = r"""[\s'"]*[/~.][/.]*"""
# The setting `ui.escapePastedAtSymbols` escapes every `@`, and short pastes lose direction marks.
_CHANGED_BY_PASTING = "\\\\(?=@)|[\u200e\u200f]"
# The label of a longer paste counts its lines, and that of a shorter one its characters.
_MOST_LINES_LABELLED_BY_LENGTH = 5
_TRUST_FIX = "trust the folder with `/permissions trust` in a Gemini CLI there"

_DOWN = "\x1b[B"
_END = "\x05"
_DELETE = "\x1b[3~"
_DELETE_TO_END = "\x0b"
_DELETE_TO_START = "\x15"


class GeminiInput(Input):
    def encode(self, text: str, agent: Agent | None) -> Encoded:
        command = command_of(text)
        if command:
            expected = text.rstrip()
            pieces = [expected]
        else:
            expected = re.sub(_FILE_MENTION, r"\\@", text).rstrip()
            pieces = _cut_leading_path(expected)
        # The space keeps a last backslash, or a suggestion, from taking the Enter.
        pieces[-1] += " "
        return Encoded(
            pieces=pieces,
            expected=expected,
            collapsed=[_label(piece) for piece in pieces],
            command=command,
            command_fix=slash_commands.fix_for_unknown(command) if command else "",
        )

    def arrived_whole(self, encoded: Encoded, recorded: str) -> bool:
        return is_same_text(recorded, encoded.expected)

    def check_can_receive(self, agent: Agent, encoded: Encoded, screen: Screen) -> None:
        environment = processes.environment(agent.pid)
        folder = processes.folder(agent.pid)
        is_distrusted = False
        if folder:
            is_distrusted = settings.is_distrusted(folder, environment, processes.argv(agent.pid))
        if is_distrusted and _was_launched_with_fence(agent):
            raise PaneNotReady(
                f"Gemini CLI was told not to trust {folder}, so it does not run the fence that it was "
                f"launched with; {_TRUST_FIX}, or `close` this dispatch and send it again to go without"
            )
        command = encoded.command
        if not command or command in LOCAL_COMMANDS:
            return
        definition = _find_definition(command, settings.home_of(environment), folder, is_distrusted)
        if definition:
            _check_keeps_lines(command, definition, arguments_of(encoded.expected))

    def keys(self, screen: Screen) -> Keys:
        # A line at a time. Never Ctrl-C: a second one quits, even with a new draft between the two.
        return Keys(clear=_DELETE_TO_END + _DELETE_TO_START + BACKSPACE + _DELETE)

    def answer_keys(self, dialog: Dialog, picks: Sequence[int], text: str) -> Sequence[str]:
        # Below the options: "All of the above" where several may be chosen, a line for free text, "Done".
        free_text_row = len(dialog.options)
        if dialog.several and len(dialog.options) > 1:
            free_text_row += 1
        if text:
            keys = [_number_key(free_text_row)] if dialog.options else []
            # An Enter that comes within 30 ms of text is a newline, unless a key such as End lies between.
            return [*keys, pasted(text), _END + ENTER]
        keys = [_number_key(pick) for pick in picks]
        if dialog.several and picks:
            done_row = free_text_row + 1
            keys += [_DOWN] * (done_row - picks[-1])
            keys.append(ENTER)
        return keys


def is_same_text(one: str, other: str) -> bool:
    """Whether two texts differ only in what a paste may change."""
    return re.sub(_CHANGED_BY_PASTING, "", one).strip() == re.sub(_CHANGED_BY_PASTING, "", other).strip()


def _cut_leading_path(text: str) -> list[str]:
    """Cut in two a text that begins like a path. A paste of nothing but paths becomes mentions of them."""
    start = re.match(_START_OF_PATH, text)
    if not start:
        return [text]
    return [text[: start.end()], text[start.end() :]]


def _label(piece: str) -> str:
    """Return what the composer shows for a paste that it collapses."""
    lines = piece.count("\n") + 1
    if lines > _MOST_LINES_LABELLED_BY_LENGTH:
        return f"[Pasted Text: {lines} lines]"
    utf16_units = len(piece.encode("utf-16-le", "surrogatepass")) // 2
    return f"[Pasted Text: {utf16_units} chars]"


def _number_key(row: int) -> str:
    return str(row + 1)


def _was_launched_with_fence(agent: Agent) -> bool:
    return agent.pane_dir is not None and (agent.pane_dir / settings.NEEDS_TRUST).exists()


def _find_definition(command: str, home: Path, folder: Path | None, is_distrusted: bool) -> Path | None:
    """Return the file that defines a command, or None if it may need none. Raises if it cannot run."""
    if slash_commands.is_built_in(command):
        raise TurnFailed(
            f"{command} is built into Gemini CLI, which would drop the text after it; use another name"
        )
    loaded = slash_commands.defining_files(command, home, None if is_distrusted else folder)
    files = {path.resolve() for path in loaded}
    if len(files) > 1:
        both = " and ".join(sorted(str(path) for path in files))
        raise TurnFailed(
            f"Gemini CLI renames {command}, since {both} define it; remove one and restart Gemini CLI"
        )
    if files:
        return files.pop()
    fix = slash_commands.fix_for_unknown(command)
    if is_distrusted and slash_commands.defining_files(command, home, folder):
        raise TurnFailed(
            f"Gemini CLI was told not to trust {folder}, so it does not load {command} from there; "
            f"{_TRUST_FIX}, or {fix}"
        )
    if not slash_commands.may_come_from_elsewhere(command, home):
        raise TurnFailed(f"Gemini CLI has no command {command}; {fix}")
    return None


def _check_keeps_lines(command: str, definition: Path, arguments: str) -> None:
    """Raise if a command would change its arguments by joining them into one line."""
    flattened = " ".join(arguments.split())
    if arguments != flattened and slash_commands.flattens_arguments(definition):
        raise TurnFailed(
            f"{command} would flatten the text to one line; take {{{{args}}}} out of {definition}, so that "
            f"the text is appended whole, and {slash_commands.RELOAD}"
        )


INPUT = GeminiInput()
