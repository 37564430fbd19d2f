"""The commands and subagents that an opencode has.

Our plugin reports them. Without it they are looked up in the files that opencode reads.
"""

import contextlib
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Protocol

from dispatcher.runtimes.common import default_skills
from dispatcher.runtimes.opencode import files, plugin
from dispatcher.runtimes.opencode.files import Definition
from dispatcher.runtimes.values import Agent
from dispatcher.system import processes
from dispatcher.system.json_files import JsonObject, parse_commented

_BUILT_IN_COMMANDS = ("init", "review")
_BUILT_IN_AGENTS = ("build", "plan", "general", "explore", "title", "summary", "compaction")
_KEYS_THAT_ADD_COMMANDS = ("plugin", "mcp", "skills")


class SetUp(Protocol):
    def template(self, command: str) -> str | None:
        """Return the template of a command such as "/review", or None if none is found."""

    def knows_every_command(self) -> bool:
        """Whether nothing can have added a command that `template` does not find."""

    def agents(self) -> Sequence[str]:
        """Return the names that an `@` would call."""


def set_up_of(agent: Agent | None) -> SetUp:
    """Return an agent's set-up, or with None that of one which we would launch here."""
    if agent is None:
        return _OnDisk(os.environ, Path.cwd(), added_commands=list(default_skills()))
    if report := plugin.report(agent):
        return _Reported(report)
    return _OnDisk(processes.environment(agent.pid), processes.folder(agent.pid) or Path.cwd())


def configs_in(folder: Path) -> list[JsonObject]:
    """Return the configs of an opencode that we launch in a folder. A later one overrides an earlier one."""
    return [config for config in reversed(_OnDisk(os.environ, folder).configs) if config]


@dataclass
class _Reported(SetUp):
    report: plugin.Report

    def template(self, command: str) -> str | None:
        return self.report.commands.get(command.removeprefix("/"))

    def knows_every_command(self) -> bool:
        return True

    def agents(self) -> Sequence[str]:
        return self.report.agents


@dataclass
class _OnDisk(SetUp):
    """In each list of folders, configs or commands here, what takes precedence comes first."""

    env: Mapping[str, str]
    folder: Path
    added_commands: Sequence[str] = ()

    def template(self, command: str) -> str | None:
        for definition in self._commands():
            if definition.name == command.removeprefix("/"):
                return definition.text
        return None

    def knows_every_command(self) -> bool:
        for config in self.configs:
            if config is None or any(config.get(key) for key in _KEYS_THAT_ADD_COMMANDS):
                return False
        return not any(list(folder.glob("plugin*/*")) for folder in self._config_folders())

    def agents(self) -> Sequence[str]:
        defined = [definition.name for definition in self._defined("agent")]
        return [*_BUILT_IN_AGENTS, *defined]

    def _project_folders(self) -> list[Path]:
        return [self.folder, *self.folder.parents]

    def _hidden_folders(self, name: str) -> list[Path]:
        """Return the places where a folder such as ".opencode" is looked for."""
        places = [*self._project_folders(), files.home(self.env)]
        return [place / name for place in places]

    def _opencode_folders(self) -> list[Path]:
        folders = self._hidden_folders(".opencode")
        if chosen := self.env.get("OPENCODE_CONFIG_DIR"):
            folders.insert(0, Path(chosen))
        return folders

    def _config_folders(self) -> list[Path]:
        """Return the folders that may hold commands, subagents, skills and plugins."""
        return [*self._opencode_folders(), files.user_config_folder(self.env)]

    def _config_files(self) -> Iterator[Path]:
        users = files.user_config_folder(self.env)
        for folder in (Path("/etc/opencode"), *self._opencode_folders(), *self._project_folders(), users):
            yield folder / "opencode.jsonc"
            yield folder / "opencode.json"
        yield users / "config.json"
        if chosen := self.env.get(files.CONFIG_FILE_VARIABLE):
            yield Path(chosen)

    @cached_property
    def configs(self) -> list[JsonObject | None]:
        """Each config, with None for one that we cannot parse."""
        texts = [self.env.get(files.CONFIG_TEXT_VARIABLE, "")]
        for path in self._config_files():
            with contextlib.suppress(OSError):
                texts.append(path.read_text(errors="replace"))
        return [parse_commented(text) for text in texts if text.strip()]

    def _commands(self) -> Iterator[Definition]:
        for name in self.added_commands:
            yield Definition(name, "")
        yield from self._defined("command")
        for name in _BUILT_IN_COMMANDS:
            yield Definition(name, "$ARGUMENTS")
        yield from self._skills()

    def _defined(self, kind: str) -> Iterator[Definition]:
        """Yield each "command" or "agent" that a Markdown file or a config defines."""
        for root in _subfolders(self._config_folders(), kind):
            for path in root.glob("**/*.md"):
                name = path.relative_to(root).with_suffix("")
                yield files.read_definition(path, str(name))
        for config in filter(None, self.configs):
            with contextlib.suppress(AttributeError):  # The user's config may have any shape.
                for key, fields in config.get(kind, {}).items():
                    yield Definition(key, str(fields.get("template")))

    def _skills(self) -> Iterator[Definition]:
        """Yield each skill, which is also a command. opencode takes those of other agents too."""
        folders = self._config_folders()
        for claude in self._hidden_folders(".claude"):
            folders += [claude, claude.with_name(".agents")]
        for root in _subfolders(folders, "skill"):
            # `**` follows no link, and `*` does.
            for path in {*root.glob("*/SKILL.md"), *root.glob("**/SKILL.md")}:
                yield files.read_definition(path, path.parent.name)


def _subfolders(folders: Sequence[Path], kind: str) -> Iterator[Path]:
    """Yield the subfolders for a kind of definition. opencode takes the singular and the plural."""
    for folder in folders:
        yield folder / kind
        yield folder / f"{kind}s"
