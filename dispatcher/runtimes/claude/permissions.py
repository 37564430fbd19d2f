"""What Claude Code's permission mode and rules let it do unasked."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import takewhile
from pathlib import Path

from dispatcher.runtimes.claude import policy
from dispatcher.runtimes.claude.files import config_dir
from dispatcher.runtimes.options import values_of
from dispatcher.runtimes.permissions import COMMIT, Decision, Permissions, in_role
from dispatcher.store import codec
from dispatcher.system.json_files import JsonObject, read_object

# With a path, `Edit` covers each tool that changes files. Alone, it names one of the two.
_EDIT_TOOLS = ("Edit", "Write")
_EVERY_FILE = ("Edit(**)", "Edit(/**)", "Edit(./**)", "Edit(//**)", "Edit(**/*)")
_RULE = r"[^\s,(]+(?:\([^)]*\))?"
_ALLOW_BOTH = "add `Edit`, `Write` and `Bash` to `permissions.allow` in its settings.json"


@dataclass
class _Rules:
    """The `permissions` of Claude Code's settings, with its own field names."""

    allow: list[str] = field(default_factory=list)
    ask: list[str] = field(default_factory=list)
    deny: list[str] = field(default_factory=list)
    defaultMode: str = ""
    disableAutoMode: str = ""


def in_effect(args: Sequence[str], of_role: JsonObject, checkout: Path) -> Permissions:
    """Return the permissions of a launch. `of_role` is what its `--settings` gives."""
    rules = _merged(_all_settings(of_role, checkout))
    rules.allow += _rules_in(args, "--allowedTools", "--allowed-tools")
    rules.deny += _rules_in(args, "--disallowedTools", "--disallowed-tools")

    # These rules hold in every mode.
    for decision, listed in ((Decision.DENY, rules.deny), (Decision.ASK, rules.ask)):
        where = f"`permissions.{decision}` in its settings.json, or out of the role's `args`"
        # One tool that is denied leaves the other. One that asks is enough to stop the agent.
        if covering := _rules_for_edits(listed, needs_both_tools=decision is Decision.DENY):
            return Permissions(edit=decision, remedy=f"take `{'` and `'.join(covering)}` out of {where}")
        if rule := _rule_for_commits(listed):
            return Permissions(commit=decision, remedy=f"take `{rule}` out of {where}")

    mode = _mode(args, rules)
    if mode in ("auto", "bypassPermissions"):
        return Permissions()
    use_auto = in_role("claude", "--permission-mode, auto")
    if mode == "plan":
        return Permissions(edit=Decision.DENY, remedy=f"take it out of plan mode: {use_auto}")
    otherwise = Decision.DENY if mode == "dontAsk" else Decision.ASK
    may_edit = mode == "acceptEdits" or _rules_for_edits(rules.allow, needs_both_tools=True)
    return Permissions(
        edit=Decision.ALLOW if may_edit else otherwise,
        commit=Decision.ALLOW if _rule_for_commits(rules.allow) else otherwise,
        remedy=_ALLOW_BOTH if rules.disableAutoMode else f"{use_auto}, or {_ALLOW_BOTH}",
    )


def _all_settings(of_role: JsonObject, checkout: Path) -> list[JsonObject]:
    """Return each source of settings. A later one overrides an earlier one."""
    config = config_dir(os.environ)
    return [
        read_object(config / "settings.json"),
        read_object(checkout / ".claude/settings.json"),
        read_object(checkout / ".claude/settings.local.json"),
        of_role,
        *policy.managed_settings(config),
    ]


def _merged(sources: Sequence[JsonObject]) -> _Rules:
    merged = _Rules()
    for settings in sources:
        try:
            rules = codec.convert(settings.get("permissions", {}), _Rules)
        except ValueError:
            continue  # That is Claude Code's to complain of.
        merged.allow += rules.allow
        merged.ask += rules.ask
        merged.deny += rules.deny
        merged.defaultMode = rules.defaultMode or merged.defaultMode
        if "disable" in (rules.disableAutoMode, settings.get("disableAutoMode")):
            merged.disableAutoMode = "disable"
    return merged


def _mode(args: Sequence[str], rules: _Rules) -> str:
    if "--dangerously-skip-permissions" in args:
        return "bypassPermissions"
    chosen = values_of(args, "--permission-mode")
    mode = chosen[-1] if chosen else rules.defaultMode or "auto"
    if mode == "auto" and rules.disableAutoMode:
        return "manual"
    return mode


def _rules_in(args: Sequence[str], *spellings: str) -> list[str]:
    """Return the rules that an option lists. It takes every word up to the next option."""
    words: list[str] = []
    for index, word in enumerate(args):
        option, _, value = word.partition("=")
        if option in spellings:
            words.append(value)
            words += takewhile(lambda later: not later.startswith("-"), args[index + 1 :])
    return re.findall(_RULE, " ".join(words))


def _rules_for_edits(rules: Sequence[str], needs_both_tools: bool) -> list[str]:
    """Return the rules that cover an edit of any file."""
    if by_path := [rule for rule in rules if rule in _EVERY_FILE]:
        return by_path
    tools = [tool for tool in _EDIT_TOOLS if tool in rules]
    if needs_both_tools and len(tools) < len(_EDIT_TOOLS):
        return []
    return tools


def _rule_for_commits(rules: Sequence[str]) -> str | None:
    for rule in rules:
        # `Bash(git:*)` is the older spelling of `Bash(git *)`.
        if rule == "Bash" or fnmatchcase(f"Bash({COMMIT})", rule.replace(":*)", " *)")):
            return rule
    return None
