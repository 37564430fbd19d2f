"""Typing into Codex. It runs a skill as `$name`, where a brief says `/name`."""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from dispatcher.model.dialogs import Dialog
from dispatcher.model.errors import BadInput, PaneNotReady, TurnFailed
from dispatcher.runtimes.codex.folders import working_folder
from dispatcher.runtimes.codex.questions import FOLDED, Aside
from dispatcher.runtimes.codex.screen import composer_rows
from dispatcher.runtimes.codex.skills import installed_skills
from dispatcher.runtimes.common import default_skills
from dispatcher.runtimes.options import values_of
from dispatcher.runtimes.protocol import Input
from dispatcher.runtimes.terminal import ENTER, LOCAL_COMMANDS, command_of, pasted
from dispatcher.runtimes.values import Agent, Encoded, Keys
from dispatcher.system import bundle, processes
from dispatcher.system.screen import Screen

# A long paste loses the space that keeps its slash as text, and a paste that is only an image's path is
# swapped for the image. Neither happens if the paste is cut here.
_CUT = r"""(?i)(?<=\A /)|(?<=\.)(?=(?:png|jpe?g|gif|webp)['"]?\n\Z)"""
# Anywhere in a prompt, this runs the skill of that name. One in capitals is taken for a variable.
_MENTION = r"\$((?=[A-Z0-9_:-]*[a-z])[A-Za-z0-9_:-]+)"
# Ctrl-K and Ctrl-U each take a line or its break, if any. Ctrl-C on an empty composer quits at once.
_CLEAR_ROW = "\x0b\x15\x0b\x15"
_UP = "\x1b[A"
# Shift-Right, Shift-Left: from the composer or from the question, to the question.
_TO_QUESTION = "\x1b[1;2C\x1b[1;2D"
_LAST_DIGIT = 9


class CodexInput(Input):
    def encode(self, text: str, agent: Agent | None) -> Encoded:
        text = text.rstrip()
        command = command_of(text)
        fix = ""
        skill = skill_of(command)
        if skill is not None:
            text = "$" + _brace_other_skills(text.removeprefix("/"), skill, agent)
            fix = _missing_skill_fix(skill)
        elif not command and text.lstrip().startswith(("!", "/")):
            # Without the space, "!" runs the text as a shell script, and "/" as a command.
            text = " " + text.lstrip()
        # The newline closes the popup of a last `$name` or `@name`, which would take the Enter.
        pieces = re.split(_CUT, text + "\n")
        labels = [f"[Pasted Content {len(piece)} chars]" for piece in pieces]
        return Encoded(pieces, expected=text, collapsed=labels, command=command, command_fix=fix)

    def arrived_whole(self, encoded: Encoded, recorded: str) -> bool:
        # Which names get braces depends on the skills of the moment, and on an agent that is alive to ask.
        return _without_braces(encoded.expected).strip() == _without_braces(recorded).strip()

    def check_can_receive(self, agent: Agent, encoded: Encoded, screen: Screen) -> None:
        if _is_remote(processes.argv(agent.pid)):
            raise PaneNotReady("this Codex keeps its record on another machine; name a pane with a local one")
        command = encoded.command
        if command in LOCAL_COMMANDS and encoded.expected != command:
            raise BadInput(f"Codex would take {command} with words after it as plain text; send it alone")
        skill = skill_of(command)
        if skill and working_folder(agent.pid) and skill not in _skills_of(agent):
            raise TurnFailed(f"Codex has no skill ${skill}, so nothing was typed; {encoded.command_fix}")

    def keys(self, screen: Screen) -> Keys:
        rows = composer_rows(screen)
        return Keys(clear=_CLEAR_ROW * len(rows) if rows else "")

    def answer_keys(self, dialog: Dialog, picks: Sequence[int], text: str) -> Sequence[str]:
        if not picks:
            # Up wraps round to "None of the above"; without it the words are a note on the first option.
            to_free_text = _TO_QUESTION if isinstance(dialog, Aside) else _UP
            return [to_free_text + pasted(text), ENTER]
        number = picks[0] + 1
        if number > _LAST_DIGIT:
            return []
        if dialog.drawn == FOLDED:
            # Until Codex has drawn an option, its number only moves to it.
            return [_TO_QUESTION, str(number)]
        return [str(number)]


def skill_of(command: str | None) -> str | None:
    """Return the name of the skill that a brief's slash command stands for."""
    if not command or command in LOCAL_COMMANDS:
        return None
    return command.removeprefix("/")


def _skills_of(agent: Agent | None) -> set[str]:
    """Return the skills that an agent has. With no agent, return those that a launch would have."""
    if not agent:
        return set(default_skills()) | installed_skills(Path.cwd(), os.environ)
    folder = working_folder(agent.pid) or Path.cwd()
    return installed_skills(folder, processes.environment(agent.pid))


def _brace_other_skills(text: str, skill: str, agent: Agent | None) -> str:
    """Turn `$name` into `${name}` wherever it would run a second skill."""
    if not re.search(_MENTION, text):
        return text
    others = _skills_of(agent) - {skill}

    def braced(mention: re.Match[str]) -> str:
        name = mention[1]
        return "${" + name + "}" if name in others else mention[0]

    return re.sub(_MENTION, braced, text)


def _without_braces(text: str) -> str:
    return re.sub(r"\$\{([\w:-]+)\}", r"$\1", text)


def _missing_skill_fix(skill: str) -> str:
    if skill not in default_skills():
        return f"check the spelling of /{skill}, or install that skill for Codex"
    return (
        f"install it with `codex plugin marketplace add {shlex.quote(str(bundle.SKILLS))} && "
        f"codex plugin add {bundle.PLUGIN}@dispatch-ticket` and restart Codex, or leave out --pane"
    )


def _is_remote(argv: Sequence[str]) -> bool:
    """Whether a Codex with these arguments runs its turns on another machine."""
    if "--cloud" in argv:
        return True
    return any(not address.startswith("unix:") for address in values_of(argv, "--remote"))


INPUT = CodexInput()
