"""Typing into opencode: escaping what it would rewrite, refusing what would not arrive, and its keys."""

import re
import shlex
from collections.abc import Sequence
from functools import cache

from dispatcher.model.dialogs import Dialog
from dispatcher.model.errors import BadInput, PaneNotReady, TurnFailed
from dispatcher.runtimes.common import default_skills
from dispatcher.runtimes.opencode import keybinds, plugin
from dispatcher.runtimes.opencode.panel import Panel
from dispatcher.runtimes.opencode.screen import view
from dispatcher.runtimes.opencode.set_up import SetUp, set_up_of
from dispatcher.runtimes.protocol import Input
from dispatcher.runtimes.terminal import (
    BACKSPACE,
    ENTER,
    ESCAPE,
    LOCAL_COMMANDS,
    arguments_of,
    command_of,
    pasted,
)
from dispatcher.runtimes.values import Agent, Encoded, Keys
from dispatcher.system.screen import Screen

_QUITS = ("exit", "quit", ":q")
# These three are opencode's own patterns for a command's arguments.
_MENTION = r"(?<![\w`])@(\.?[^\s`,.]*(?:\.[^\s`,.]+)*)"
_SHELL_SPAN = r"!`([^`]+)`"
_REWRITTEN_DOLLAR = r"\$(?=[$&`'])"
_START_OF_SHELL_SPAN = r"!(?=`(?!`))"
_PLACEHOLDER = r"\$(ARGUMENTS|\d)"
# A paste that is just the path of such a file is swapped for the file.
_ATTACHMENT = r"""(?i)(\s*['"]?/.*|\S+)\.(png|jpe?g|gif|webp|avif|svg|pdf)['"]?"""

# Ctrl-K, Ctrl-U, Backspace and Delete. Not Ctrl-C, which quits if the composer has just become empty.
_REMOVE_LINE = f"\x0b\x15{BACKSPACE}\x1b[3~"
_TAB = "\t"
_LAST_NUMBER_KEY = 9


class OpencodeInput(Input):
    def encode(self, text: str, agent: Agent | None) -> Encoded:
        encoded = _encode(text, agent)
        # Enter itself picks a local command from the menu, whatever is bound.
        if agent and encoded.command not in LOCAL_COMMANDS:
            return encoded._replace(submit=keybinds.submit_key(agent) or ENTER)
        return encoded

    def check_can_receive(self, agent: Agent, encoded: Encoded, screen: Screen) -> None:
        if not keybinds.submit_key(agent):
            raise PaneNotReady(
                f"{keybinds.where_bound(agent)} leaves opencode no key to submit with that can be typed; "
                "add one such as ctrl+s to `keybinds.input_submit` there, and restart opencode"
            )
        if report := plugin.report(agent):
            _check_model(report)
            _check_effort(report)
        if encoded.command in LOCAL_COMMANDS:
            _check_local_command(encoded, screen)
        elif encoded.command:
            _check_command(encoded.command, set_up_of(agent))

    def keys(self, screen: Screen) -> Keys:
        panel = Panel.of(screen)
        return Keys(
            clear=_REMOVE_LINE * len(panel.draft_rows()),
            interrupt=(ESCAPE, ESCAPE),
            awaits_next_interrupt_key=panel.asks_for_second_escape,
        )

    def answer_keys(self, dialog: Dialog, picks: Sequence[int], text: str) -> Sequence[str]:
        # The choice for an answer in one's own words comes after the options.
        numbers = [len(dialog.options) + 1] if text else [pick + 1 for pick in picks]
        if dialog.confirm or max(numbers, default=0) > _LAST_NUMBER_KEY:
            return ()
        keys = [str(number) for number in numbers]
        if text:
            keys += [pasted(text), ENTER]
        if dialog.several:
            keys.append(_TAB)
        return keys


def _encode(text: str, agent: Agent | None) -> Encoded:
    text = text.rstrip()
    command = command_of(text)
    if command is None:
        text = _escape_plain_text(text)
        return _as_one_paste(typed=text, expected=text)
    if command in LOCAL_COMMANDS:
        # With no space after it the menu stays open, and Enter runs its best match.
        typed = "/new" if command == "/clear" else command
        return Encoded([typed], text, command=command, command_fix=_command_fix(command))
    return _encode_command(command, arguments_of(text), set_up_of(agent))


def _escape_plain_text(text: str) -> str:
    """Return text that opencode takes neither as an order to quit nor as a file to attach."""
    if text.strip() in _QUITS:
        return f"{text}."
    if "\n" not in text and re.fullmatch(_ATTACHMENT, text):
        return f"`{text.strip()}`"
    return text


def _encode_command(command: str, arguments: str, set_up: SetUp) -> Encoded:
    """Return a command whose arguments call no subagent, run no shell, and keep their dollars."""
    arguments = _quote_mentions(arguments, set_up)
    arguments = re.sub(_START_OF_SHELL_SPAN, "! ", arguments)
    expected = f"{command} {arguments}"
    typed = expected
    if re.search(_REWRITTEN_DOLLAR, arguments):
        template = set_up.template(command)
        # A template with no placeholder has the arguments appended as they are.
        if template is None or "$ARGUMENTS" in template:
            typed = re.sub(_REWRITTEN_DOLLAR, "$$", expected)
    return _as_one_paste(typed, expected, command)


def _quote_mentions(arguments: str, set_up: SetUp) -> str:
    """Put backticks round each `@name` that would call a subagent."""
    if "@" not in arguments:
        return arguments
    agents = set_up.agents()

    def quoted(mention: re.Match[str]) -> str:
        return f"`{mention[0]}`" if mention[1] in agents else mention[0]

    return re.sub(_MENTION, quoted, arguments)


def _as_one_paste(typed: str, expected: str, command: str | None = None) -> Encoded:
    lines = typed.strip().count("\n") + 1
    return Encoded(
        # The space closes the menu that a last `@name` opens, which would take the Enter.
        pieces=[f"{typed} "],
        expected=expected,
        collapsed=[f"[Pasted ~{lines} lines]"],
        command=command,
        command_fix=_command_fix(command) if command else "",
    )


@cache
def _command_fix(command: str) -> str:
    """Return the next step for when opencode does not have `command`."""
    folder = "~/.config/opencode/commands"
    skill = default_skills().get(command.removeprefix("/"))
    if not skill:
        return f"check its spelling, or write {folder}{command}.md and restart opencode"
    # The skill's own `name` would become the command's.
    install = f"mkdir -p {folder} && sed '/^name:/d' {shlex.quote(str(skill))} > {folder}{command}.md"
    return f"install it with `{install}` and restart opencode, or leave out --pane"


def _check_model(report: plugin.Report) -> None:
    """Refuse a model that opencode lacks. It would quietly take another."""
    if report.model and report.model not in report.models:
        raise BadInput(
            f"opencode has no model {report.model!r}; give the role one that `opencode models` lists"
        )


def _check_effort(report: plugin.Report) -> None:
    """Refuse an effort that the model lacks. opencode would quietly pass over it."""
    if not report.effort:
        return
    models = [report.model] if report.model else list(report.models)
    efforts: set[str] = set()
    for model in models:
        efforts.update(report.models[model])
    if report.effort not in efforts:
        offered = ", ".join(sorted(efforts)) or "none"
        raise BadInput(
            f"opencode has no effort {report.effort!r} for {report.model or 'any model'} "
            f"(it has: {offered}); change the role's `effort`, or take it out"
        )


def _check_local_command(encoded: Encoded, screen: Screen) -> None:
    command = encoded.command
    if encoded.expected != command:
        raise BadInput(f"opencode takes no words after {command}; say {command} alone")
    if command == "/compact" and view(screen).blank:
        raise BadInput("opencode has no conversation to compact; `say` what it should do instead")


def _check_command(command: str, set_up: SetUp) -> None:
    template = set_up.template(command)
    if template is None:
        if set_up.knows_every_command():
            raise TurnFailed(f"opencode has no command {command}; {_command_fix(command)}")
        return
    for span in re.findall(_SHELL_SPAN, template):
        if re.search(_PLACEHOLDER, span):
            raise TurnFailed(
                f"the template of {command} would hand the text to a shell; "
                "take its arguments out of !`...` and restart opencode"
            )


INPUT = OpencodeInput()
