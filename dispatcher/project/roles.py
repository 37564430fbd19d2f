"""Role files: YAML front matter, then the contract that the agent reads."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from dispatcher.model.checks import Delivers
from dispatcher.model.errors import BadInput
from dispatcher.model.limits import Limits
from dispatcher.project.config import Config
from dispatcher.project.section import NAME, Section
from dispatcher.reading.files import read_text, with_lf
from dispatcher.reading.names import hint, quoted
from dispatcher.reading.yaml_tree import parse_yaml

COMMAND = re.compile(r"/[A-Za-z0-9][\w.-]*(?::[A-Za-z0-9][\w.-]*)*", re.ASCII)
_BARE_COMMAND = re.compile(r"/[A-Za-z0-9][\w-]*", re.ASCII)
_FRONT_MATTER = re.compile(r"(?P<above>\s*)---[ \t]*(?P<settings>\n.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_LAUNCH_KEYS = ("model", "effort", "args")
_KEYS = (
    "extends",
    "command",
    "commands",
    "runtime",
    "fallback_runtime",
    "runtimes",
    *_LAUNCH_KEYS,
    "genre",
    "isolation",
    "detached",
    "claims_ticket",
    "allow_commits",
    "delivers",
    "retries",
    "time_limit",
    "token_budget",
    "required",
    "snippets",
)


class LaunchSettings(NamedTuple):
    """How a role starts one runtime."""

    model: str | None = None
    effort: str | None = None
    args: tuple[str, ...] = ()


class Role(NamedTuple):
    """A kind of agent, such as a builder or a reviewer. docs/config.md describes each setting."""

    name: str
    runtimes: Mapping[str, LaunchSettings]
    command: str = ""
    commands: tuple[str, ...] = ()
    runtime: str = "claude"
    fallback_runtime: str | None = None
    genre: str = "chore"
    isolation: str = "worktree"
    detached: bool = False
    claims_ticket: bool = False
    allow_commits: bool = False
    delivers: Delivers = Delivers.REPLY
    limits: Limits = Limits()
    retries: int | None = None
    required: tuple[str, ...] = ()
    snippets: tuple[str, ...] = ()
    contract: str = ""

    def launch(self, runtime: str) -> LaunchSettings:
        """Return the settings for this runtime alone, since one's model means nothing to another."""
        return self.runtimes.get(runtime, LaunchSettings())


class _RoleFile(NamedTuple):
    settings: Section
    contract: str


def load_roles(folders: list[Path], config: Config) -> dict[str, Role]:
    """Read the role files of these folders. One in a later folder changes only the keys that it gives."""
    files: dict[str, list[_RoleFile]] = {}
    for folder in folders:
        for path in _role_paths(folder):
            files.setdefault(path.stem.lower(), []).append(_read(path))
    return {name: _resolve(name, files, config, heirs=()) for name in sorted(files)}


def _role_paths(folder: Path) -> list[Path]:
    try:
        names = sorted(os.listdir(folder))
    except FileNotFoundError:
        return []
    except OSError as error:
        raise BadInput(f"cannot read {folder}: {error.strerror}; make it a readable folder") from None
    return [folder / name for name in names if _is_role_file(name)]


def _is_role_file(name: str) -> bool:
    return name.endswith(".md") and not name.startswith(".") and name != "README.md"


def _read(path: Path) -> _RoleFile:
    """Split a role file into its settings and its contract."""
    if not NAME.fullmatch(path.stem.lower()):
        raise BadInput(f"{path}: this cannot name a role; rename the file, using a-z, 0-9 and `-`")
    text = with_lf(read_text(path)).removeprefix("\ufeff")
    if match := _FRONT_MATTER.match(text):
        settings = match["above"] + match["settings"]  # The blank lines above keep the line numbers right.
        contract = text[match.end() :]
    else:
        _refuse_stray_settings(path, text.lstrip())
        settings = ""
        contract = text
    tree = parse_yaml(settings, str(path))
    return _RoleFile(Section(tree, str(path), _KEYS), contract.strip())


def _refuse_stray_settings(path: Path, text: str) -> None:
    """Raise BadInput if a file with no front matter starts as if it were meant to have some."""
    if text.startswith("---"):
        raise BadInput(f"{path}: the settings that open with `---` never end; close them with a `---` line")
    first_key, _, _ = text.partition(":")
    if first_key in _KEYS:
        raise BadInput(f"{path}: these settings would not be read; put them between two `---` lines")


def _resolve(name: str, files: Mapping[str, list[_RoleFile]], config: Config, heirs: tuple[str, ...]) -> Role:
    """Build a role from the one that it extends, and its own files. `heirs` are waiting to extend it."""
    role = Role(name, runtimes={})
    if parent := _parent_of(name, files, heirs):
        inherited = _resolve(parent, files, config, (*heirs, name))
        role = inherited._replace(name=name)
    for file in files[name]:
        role = _overlay(role, file, config)
    if not COMMAND.fullmatch(role.command):
        last_file = files[name][-1]
        message = f"the role {name!r} needs a `command` such as /plugin:name, or `extends: builder`"
        raise last_file.settings.error("command", message)
    return role


def _parent_of(name: str, files: Mapping[str, list[_RoleFile]], heirs: tuple[str, ...]) -> str | None:
    """Return the role that this one extends. The last of its files to give `extends` decides."""
    extending = [file.settings for file in files[name] if "extends" in file.settings]
    if not extending:
        return None
    settings = extending[-1]
    parent = settings.text("extends")
    if not parent:
        return None
    if parent not in files:
        raise settings.error("extends", f"there is no role {quoted(parent)}{hint(parent, files)}")
    if parent == name or parent in heirs:
        raise settings.error("extends", f"the role {name!r} would extend itself; remove this line")
    return parent


def _overlay(below: Role, file: _RoleFile, config: Config) -> Role:
    """Return the role `below`, with one file's settings laid over it."""
    settings = file.settings
    runtime = settings.text("runtime") or below.runtime
    runtimes = _overlay_runtimes(below, settings, runtime)
    snippets = settings.texts("snippets", below.snippets)
    for snippet in snippets:
        if snippet not in config.snippets:
            message = f"config.yaml has no snippet {quoted(snippet)}{hint(snippet, config.snippets)}"
            raise settings.error("snippets", message)
    return Role(
        name=below.name,
        runtimes=runtimes,
        command=settings.text("command") or below.command,
        commands=_commands(settings, below.commands),
        runtime=runtime,
        fallback_runtime=settings.text("fallback_runtime", below.fallback_runtime),
        genre=settings.choice("genre", config.genres, below.genre),
        isolation=settings.choice("isolation", ("worktree", "none"), below.isolation),
        detached=settings.flag("detached", below.detached),
        claims_ticket=settings.flag("claims_ticket", below.claims_ticket),
        allow_commits=settings.flag("allow_commits", below.allow_commits),
        delivers=Delivers(settings.choice("delivers", list(Delivers), below.delivers)),
        limits=settings.limits(below.limits),
        retries=settings.number("retries", least=0) if "retries" in settings else below.retries,
        required=settings.field_names("required", below.required),
        snippets=snippets,
        contract=file.contract or below.contract,
    )


def _commands(settings: Section, inherited: tuple[str, ...]) -> tuple[str, ...]:
    """Return the bare slash commands that `say` may run."""
    commands = settings.texts("commands", inherited)
    for command in commands:
        if not _BARE_COMMAND.fullmatch(command):
            message = f"{quoted(command)} is not a bare slash command; list them as [/simplify, /review]"
            raise settings.error("commands", message)
    return commands


def _overlay_runtimes(below: Role, settings: Section, own_runtime: str) -> dict[str, LaunchSettings]:
    """Return the launch settings for each runtime. Those at the top of the file are for the role's own."""
    runtimes = dict(below.runtimes)
    sections = [(own_runtime, settings), *settings.named("runtimes", _LAUNCH_KEYS)]
    for name, section in sections:
        inherited = runtimes.get(name, LaunchSettings())
        runtimes[name] = LaunchSettings(
            model=section.text("model", inherited.model),
            effort=section.text("effort", inherited.effort),
            args=section.texts("args", inherited.args),
        )
    return runtimes
