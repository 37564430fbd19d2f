"""What Gemini CLI's approval mode, settings and policies let it do unasked."""

import os
import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from dispatcher.runtimes.gemini import settings
from dispatcher.runtimes.options import values_of
from dispatcher.runtimes.permissions import COMMIT, Decision, Permissions, in_role
from dispatcher.store import codec
from dispatcher.system.json_files import parse_commented

_WRITE = "write_file"
_REPLACE = "replace"
_SHELL = "run_shell_command"
_DECISIONS = {"allow": Decision.ALLOW, "deny": Decision.DENY}


@dataclass
class _General:
    defaultApprovalMode: str = ""


@dataclass
class _Tools:
    allowed: list[str] = field(default_factory=list)


@dataclass
class _Settings:
    """A settings file, with Gemini CLI's own field names."""

    general: _General = field(default_factory=_General)
    tools: _Tools = field(default_factory=_Tools)


@dataclass
class _Rule:
    """A rule of a policy file, likewise."""

    toolName: str | list[str] = "*"
    decision: str = "allow"
    priority: float = 0
    commandPrefix: str | list[str] = ""
    modes: list[str] | None = None
    # A rule that has one of these is taken to be about something narrower than any edit or commit.
    argsPattern: str = ""
    commandRegex: str = ""
    mcpName: str = ""

    def covers(self, tool: str, mode: str) -> bool:
        if self.argsPattern or self.commandRegex or self.mcpName:
            return False
        if self.modes and mode.replace("auto_edit", "autoEdit") not in self.modes:
            return False
        if not {tool, "*"} & set(_listed(self.toolName)):
            return False
        return COMMIT.startswith(tuple(_listed(self.commandPrefix)))


def in_effect(args: Sequence[str], checkout: Path) -> Permissions:
    """Return the permissions of a launch."""
    home = settings.home_of(os.environ)
    sources = [_read_settings(folder / "settings.json") for folder in (home, checkout / ".gemini")]
    mode = _mode(args, sources)
    use_yolo = in_role("gemini", "--approval-mode, yolo")
    if mode == "plan":
        return Permissions(edit=Decision.DENY, remedy=f"take it out of plan mode: {use_yolo}")

    # Of the rules that cover a tool, the last one counts.
    rules = [_Rule(decision="ask_user"), _Rule([_WRITE, _REPLACE], modes=["autoEdit"]), _Rule(modes=["yolo"])]
    rules += sorted(_policy_rules(args, home), key=lambda rule: rule.priority)
    rules += _allowed_tools(args, sources)

    def decision(tool: str) -> Decision:
        covering = [rule for rule in rules if rule.covers(tool, mode)]
        return _DECISIONS.get(covering[-1].decision, Decision.ASK)

    edit = decision(_WRITE)
    if edit is Decision.ALLOW and decision(_REPLACE) is Decision.ASK:
        edit = Decision.ASK
    commit = decision(_SHELL)
    remedy = f"allow `{_WRITE}`, `{_REPLACE}` and `{_SHELL}` in ~/.gemini/policies/"
    if mode != "yolo" and Decision.DENY not in (edit, commit):
        remedy = f"{use_yolo}, or {remedy}"
    return Permissions(edit, commit, remedy)


def _listed(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value


def _read_settings(path: Path) -> _Settings:
    try:
        return codec.convert(parse_commented(settings.text_of(path)), _Settings)
    except ValueError:
        return _Settings()


def _mode(args: Sequence[str], sources: Sequence[_Settings]) -> str:
    if chosen := values_of(args, "--approval-mode"):
        return chosen[-1]
    if "--yolo" in args or "-y" in args:
        return "yolo"
    for source in reversed(sources):
        # Only an argument can choose `yolo`.
        if source.general.defaultApprovalMode not in ("", "yolo"):
            return source.general.defaultApprovalMode
    return "default"


def _policy_rules(args: Sequence[str], home: Path) -> Iterator[_Rule]:
    """Yield the rules of the user's policy files. Gemini CLI reads none of a project's."""
    places = [Path(os.path.expanduser(path)) for path in values_of(args, "--policy")]
    for place in places or [home / "policies"]:
        files = sorted(place.glob("*.toml")) if place.is_dir() else [place]
        for file in files:
            try:
                yield from codec.convert(tomllib.loads(settings.text_of(file)).get("rule", []), list[_Rule])
            except ValueError:
                continue  # That is Gemini CLI's to complain of.


def _allowed_tools(args: Sequence[str], sources: Sequence[_Settings]) -> Iterator[_Rule]:
    """Yield a rule for each allowed tool, such as `replace` or `run_shell_command(git)`."""
    names = [name for source in sources for name in source.tools.allowed]
    for value in values_of(args, "--allowed-tools"):
        names += value.split(",")
    for name in names:
        if parts := re.fullmatch(r"(\w+)(?:\((.*)\))?", name.strip()):
            yield _Rule(parts[1], commandPrefix=parts[2] or "")
