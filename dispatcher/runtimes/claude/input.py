"""Typing into Claude Code."""

import os
import re
import shlex
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from dispatcher.model.dialogs import Dialog
from dispatcher.model.errors import BadInput, PaneNotReady
from dispatcher.runtimes.claude import keybindings, policy
from dispatcher.runtimes.claude.files import config_dir, find_status_file, glob_safe, read_status
from dispatcher.runtimes.claude.screen import (
    LIST_OF_SESSIONS,
    ctrl_c_would_quit,
    shows_running_subagent,
    unsaved_transcript_notice,
)
from dispatcher.runtimes.protocol import Input
from dispatcher.runtimes.terminal import ENTER, arguments_of, command_of, pasted
from dispatcher.runtimes.values import Agent, Encoded, Keys
from dispatcher.system import bundle, processes
from dispatcher.system.screen import Screen

_CTRL_C = "\x03"
_CTRL_X_CTRL_K = "\x18\x0b"
_DOWN = "\x1b[B"
_TAB = "\t"
_TAB_AS_SPACES = "    "
_QUITS = ("exit", "quit", ":q", ":q!", ":wq", ":wq!")
# A longer paste collapses, and then reaches the model as quoted material instead of the user's words.
# 390 characters are under its limit of 800 UTF-16 units.
_TYPED_PIECE = r"[^\n]{1,390}(?:\n[^\n]{0,9}\n?)?|\n\n?"
# In fewer rows, any two lines collapse.
_ROWS_FOR_LINES = 12
# A pasted line that names an image is swapped for the image, unless the paste ends inside its suffix.
_IMAGE_SUFFIX = r"""(?i)(?<=\.)(?=(?:png|jpe?g|gif|webp)['"]?(?:\s|$))"""
# Dropped from a prompt where they join nothing.
_INVISIBLE = (
    "[\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u2060-\u206f\u3164\ufe00-\ufe0f"
    "\ufeff\uffa0\ufff0-\ufffb\U00013430-\U0001343f\U0001bca0-\U0001bca3\U0001d173-\U0001d17a"
    "\U000e0000-\U000e0fff]"
)


class ClaudeInput(Input):
    def encode(self, text: str, agent: Agent | None) -> Encoded:
        text = text.replace(_TAB, _TAB_AS_SPACES)
        text = re.sub("[\u2028\u2029]", "\n", text).rstrip()
        config = _config_of(agent)
        if command := command_of(text):
            encoded = _encode_command(command, arguments_of(text), config)
        else:
            encoded = _encode_words(text)
        return encoded._replace(submit=keybindings.submit_key(config) or ENTER)

    def arrived_whole(self, encoded: Encoded, recorded: str) -> bool:
        ran = command_of(recorded) or ""
        # A bare name is recorded with its plugin.
        if encoded.command and ran.endswith(":" + encoded.command.removeprefix("/")):
            recorded = f"{encoded.command} {arguments_of(recorded)}"
        if recorded.strip() == encoded.expected.strip():
            return True
        return _comparable(recorded) == _comparable(encoded.expected)

    def check_can_receive(self, agent: Agent, encoded: Encoded, screen: Screen) -> None:
        _check_set_up(agent, screen)
        if len(screen.rows) >= _ROWS_FOR_LINES:
            return
        # There, several lines reach the model as a quotation, and a long one pushes the composer off screen.
        width = max(len(row) for row in screen.rows)
        line_breaks = encoded.expected.count("\n")
        if line_breaks == 0 and len(encoded.expected) < width - 3:
            return
        if encoded.command and line_breaks > 2:
            return
        raise PaneNotReady(
            f"in a pane of fewer than {_ROWS_FOR_LINES} rows, Claude Code takes only a brief or one "
            "short line; enlarge the pane"
        )

    def keys(self, screen: Screen) -> Keys:
        clear = "" if ctrl_c_would_quit(screen) else _CTRL_C
        if shows_running_subagent(screen):
            return Keys(clear, stop_background=[_CTRL_X_CTRL_K, _CTRL_X_CTRL_K])
        return Keys(clear)

    def answer_keys(self, dialog: Dialog, picks: Sequence[int], text: str) -> Sequence[str]:
        if text:
            return _free_text_keys(dialog, text)
        numbers = [str(pick + 1) for pick in picks]
        if not dialog.several:
            return numbers
        # Down to the button below the last choice, which is the one for free text.
        down_to_button = [_DOWN] * (len(dialog.options) + 1)
        return [*numbers, *down_to_button, ENTER]


def _config_of(agent: Agent | None) -> Path:
    return config_dir(processes.environment(agent.pid) if agent else os.environ)


def _check_set_up(agent: Agent, screen: Screen) -> None:
    """Raise if a text could not be submitted, would leave no receipt, or would reach another conversation."""
    config = _config_of(agent)
    if not keybindings.submit_key(config):
        raise BadInput(
            f"{config / keybindings.FILE} leaves neither `enter` nor `ctrl+x enter` to submit a prompt, "
            "so nothing was typed; bind one of them to `chat:submit`"
        )
    if notice := unsaved_transcript_notice(screen):
        raise BadInput(
            "Claude Code is saving no transcript, so it could give no receipt, and nothing was typed; "
            "start it without CLAUDE_CODE_SKIP_PROMPT_HISTORY, in its environment or its settings' `env`",
            output=notice,
        )
    if read_status(find_status_file(config, agent.pid)).is_unwatched:
        raise PaneNotReady(f"Claude Code {LIST_OF_SESSIONS}")


def _encode_command(command: str, arguments: str, config: Path) -> Encoded:
    # Only a command that is pasted on its own is run.
    pieces = [f"{command} "]
    if arguments:
        pieces += _safe_parts(arguments)
    labels = [_label(piece) for piece in pieces]
    return Encoded(pieces, f"{command} {arguments}", labels, command, _command_fix(command, config))


def _encode_words(text: str) -> Encoded:
    if text.strip() in _QUITS:
        text += "."
    elif text.startswith("!"):  # It would be run in a shell.
        text = f" {text}"
    pieces: list[str] = []
    for part in _safe_parts(text):
        pieces += re.findall(_TYPED_PIECE, part)
    return Encoded(pieces, text, [_label(piece) for piece in pieces])


def _safe_parts(text: str) -> list[str]:
    """Cut a text inside each image suffix, and end it with a space.

    The space keeps a last backslash, or a last `@name`, from taking the Enter.
    """
    return re.split(_IMAGE_SUFFIX, f"{text} ")


def _label(piece: str) -> str:
    """Return what the composer shows in place of a paste that has collapsed."""
    line_breaks = piece.count("\n")
    if line_breaks == 0:
        return "[Pasted text #N]"
    if line_breaks == 1:
        return "[Pasted text #N +1 line]"
    return f"[Pasted text #N +{line_breaks} lines]"


def _command_fix(command: str, config: Path) -> str:
    """Return the next step for when the agent does not have a command."""
    if not _is_our_skill(command):
        return f"check the spelling of {command}, or install its plugin and restart Claude Code"
    install = (
        f"run `claude plugin marketplace add {shlex.quote(str(bundle.SKILLS))} && "
        f"claude plugin install {bundle.PLUGIN}@dispatch-ticket`"
    )
    if policy.forbids_plugin_dir(config):
        return (
            "your organization's `disableSideloadFlags` keeps a launch from bringing the skills, "
            f"so {install}, or ask your administrator to approve that marketplace"
        )
    return f"{install} and restart it, or leave out --pane"


def _is_our_skill(command: str) -> bool:
    plugin, _, skill = command.partition(":")
    if plugin != f"/{bundle.PLUGIN}":
        return False
    return any(bundle.SKILLS.glob(f"skills/{glob_safe(skill)}/SKILL.md"))


def _comparable(text: str) -> str:
    """Return a text without the differences that Claude Code makes as it records a prompt."""
    text = re.sub(_INVISIBLE, "", text)
    text = unicodedata.normalize("NFC", text)
    # It puts a backslash into what looks like its own tag for a paste.
    return re.sub(r"<\\(?=/?pasted_content)", "<", text).strip()


def _free_text_keys(dialog: Dialog, text: str) -> list[str]:
    text = text.replace(_TAB, _TAB_AS_SPACES)
    if text.endswith("\\"):
        text += " "  # Or else it takes the Enter.
    if dialog.several:
        return [pasted(text), _TAB, ENTER]
    return [pasted(text), ENTER]


INPUT = ClaudeInput()
