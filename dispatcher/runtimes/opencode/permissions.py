"""What opencode's `permission` settings let it do unasked. By default that is everything."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from dispatcher.runtimes.opencode.set_up import configs_in
from dispatcher.runtimes.options import values_of
from dispatcher.runtimes.permissions import COMMIT, Decision, Permissions, in_role
from dispatcher.system.json_files import JsonObject

# Only a pattern for every file matches it.
_ANY_FILE = "any file"


def in_effect(args: Sequence[str], checkout: Path) -> Permissions:
    """Return the permissions of a launch."""
    configs = configs_in(checkout)
    agent = _agent(args, configs)
    settings = [config.get("permission") for config in configs]
    if agent == "plan":
        settings.append({"edit": "deny"})
    for config in configs:
        of_agent = _table(_table(config.get("agent")).get(agent))
        settings.append(of_agent.get("permission"))

    edit = _decision(settings, "edit", _ANY_FILE)
    commit = _decision(settings, "bash", COMMIT)
    remedy = "set `permission.edit` and `permission.bash` to `allow` in opencode.json"
    if agent == "plan" and edit is Decision.DENY:
        return Permissions(edit, commit, f"take it out of plan mode: {in_role('opencode', '--agent, build')}")
    if Decision.DENY in (edit, commit):
        return Permissions(edit, commit, remedy)
    if "--auto" in args:
        return Permissions()
    return Permissions(edit, commit, f"{remedy}, or {in_role('opencode', '--auto')}")


def _table(value: object) -> JsonObject:
    """Return a part of the user's config, which may have any shape, as a table."""
    return value if isinstance(value, dict) else {}


def _agent(args: Sequence[str], configs: Sequence[JsonObject]) -> str:
    names = ["build"]
    names += [str(config["default_agent"]) for config in configs if "default_agent" in config]
    names += values_of(args, "--agent")
    return names[-1]


def _decision(settings: Sequence[object], tool: str, subject: str) -> Decision:
    """Return what the last rule says that matches this use of a tool."""
    decision = Decision.ALLOW
    for setting in settings:
        for rules in _matching(setting, tool):
            for action in _matching(rules, subject):
                if action in list(Decision):
                    decision = Decision(str(action))
    return decision


def _matching(setting: object, name: str) -> Iterator[object]:
    """Yield the values of a table whose patterns match a name. A lone word stands for every name."""
    if isinstance(setting, str):
        yield setting
    for pattern, value in _table(setting).items():
        if fnmatchcase(name, pattern):
            yield value
