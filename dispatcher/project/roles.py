"""Role files: YAML front matter, then the contract that the agent reads."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from dispatcher.model.errors import BadInput
from dispatcher.project.config import Config
from dispatcher.project.section import NAME, Section
from dispatcher.reading.files import read_text, with_lf
from dispatcher.reading.names import hint, quoted
from dispatcher.reading.yaml_tree import parse_yaml

COMMAND = re.compile(r"/[A-Za-z0-9][\w.-]*(?::[A-Za-z0-9][\w.-]*)*", re.ASCII)
_FRONT_MATTER = re.compile(r"(\s*)---[ \t]*(\n.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_LAUNCH_KEYS = ("model", "effort", "args")
_KEYS = (
    *("extends", "command", "runtime", "fallback_runtime", "runtimes", *_LAUNCH_KEYS),
    *("genre", "isolation", "detached", "claims_ticket", "required", "snippets"),
)


class LaunchSettings(NamedTuple):
    model: str | None = None
    effort: str | None = None
    args: tuple[str, ...] = ()


class Role(NamedTuple):
    name: str
    runtimes: Mapping[str, LaunchSettings]
    command: str = ""
    runtime: str = "claude"
    fallback_runtime: str | None = None
    genre: str = "chore"
    isolation: str = "worktree"
    detached: bool = False
    claims_ticket: bool = False
    required: tuple[str, ...] = ()
    snippets: tuple[str, ...] = ()
    contract: str = ""

    def launch(self, runtime: str) -> LaunchSettings:
        """What was chosen for this runtime. One runtime's model means nothing to another."""
        return self.runtimes.get(runtime, LaunchSettings())


class _RoleFile(NamedTuple):
    settings: Section
    contract: str


def load_roles(folders: list[Path], config: Config) -> dict[str, Role]:
    """A file in a later folder changes only the keys that it gives."""
    files: dict[str, list[_RoleFile]] = {}
    for folder in folders:
        for path in _role_paths(folder):
            files.setdefault(path.stem.lower(), []).append(_read(path))
    return {name: _resolve(name, files, config, ()) for name in sorted(files)}


def _role_paths(folder: Path) -> list[Path]:
    try:
        names = sorted(os.listdir(folder))
    except FileNotFoundError:
        return []
    except OSError as error:
        raise BadInput(f"cannot read {folder}: {error.strerror}; make it a readable folder") from None
    return [
        folder / name for name in names if name.endswith(".md") and name[0] != "." and name != "README.md"
    ]


def _read(path: Path) -> _RoleFile:
    if not NAME.fullmatch(path.stem.lower()):
        raise BadInput(f"{path}: this cannot name a role; rename the file, using a-z, 0-9 and `-`")
    text = with_lf(read_text(path)).removeprefix("\ufeff")
    match = _FRONT_MATTER.match(text)
    if not match and text.lstrip().startswith("---"):
        raise BadInput(f"{path}: the settings that open with `---` never end; close them with a `---` line")
    if not match and text.lstrip().partition(":")[0] in _KEYS:
        raise BadInput(f"{path}: these settings would not be read; put them between two `---` lines")
    settings, contract = (match[1] + match[2], text[match.end() :]) if match else ("", text)
    return _RoleFile(Section(parse_yaml(settings, str(path)), str(path), _KEYS), contract.strip())


def _resolve(name: str, files: Mapping[str, list[_RoleFile]], config: Config, heirs: tuple[str, ...]) -> Role:
    role = Role(name, {})
    heading = next((file.settings for file in reversed(files[name]) if "extends" in file.settings), None)
    if heading and (parent := heading.text("extends")):
        if parent not in files:
            raise heading.error("extends", f"there is no role {quoted(parent)}{hint(parent, files)}")
        if parent in (*heirs, name):
            raise heading.error("extends", f"the role {name!r} would extend itself; remove this line")
        role = _resolve(parent, files, config, (*heirs, name))._replace(name=name)
    for file in files[name]:
        role = _overlay(role, file, config)
    if not COMMAND.fullmatch(role.command):
        raise files[name][-1].settings.error(
            "command", f"the role {name!r} needs a `command` such as /plugin:name, or `extends: builder`"
        )
    return role


def _overlay(below: Role, file: _RoleFile, config: Config) -> Role:
    settings = file.settings
    runtime = settings.text("runtime") or below.runtime
    runtimes = dict(below.runtimes)
    for name, section in [(runtime, settings), *settings.named("runtimes", _LAUNCH_KEYS)]:
        old = runtimes.get(name, LaunchSettings())
        runtimes[name] = LaunchSettings(
            section.text("model", old.model),
            section.text("effort", old.effort),
            section.texts("args", old.args),
        )
    snippets = settings.texts("snippets", below.snippets)
    for snippet in snippets:
        if snippet not in config.snippets:
            message = f"config.yaml has no snippet {quoted(snippet)}{hint(snippet, config.snippets)}"
            raise settings.error("snippets", message)
    return Role(
        name=below.name,
        runtimes=runtimes,
        command=settings.text("command") or below.command,
        runtime=runtime,
        fallback_runtime=settings.text("fallback_runtime", below.fallback_runtime),
        genre=settings.choice("genre", config.genres, below.genre),
        isolation=settings.choice("isolation", ("worktree", "none"), below.isolation),
        detached=settings.flag("detached", below.detached),
        claims_ticket=settings.flag("claims_ticket", below.claims_ticket),
        required=settings.field_names("required", below.required),
        snippets=snippets,
        contract=file.contract or below.contract,
    )
