"""The one registry of roles, genres and snippets, which feeds the renderer, `lint --fix` and the rules."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from dispatcher.model.errors import BadInput
from dispatcher.model.hosts import LOCAL_HOST, Host
from dispatcher.project.config import Config, Snippet, load_config
from dispatcher.project.roles import LaunchSettings, Role, load_roles
from dispatcher.reading.names import hint, quoted
from dispatcher.system import bundle
from dispatcher.system.git import Repo

__all__ = [
    "CONFIG_FILE",
    "FOLDER",
    "Config",
    "LaunchSettings",
    "Project",
    "Role",
    "Snippet",
    "load_project_config",
]

FOLDER = ".dispatch"
CONFIG_FILE = "config.yaml"
_EVERY_ROLE = "all"


def load_project_config(repo: Repo) -> Config:
    """Return the default config, with the main checkout's laid over it."""
    own = repo.senders_files / FOLDER
    files = [bundle.ROLES / CONFIG_FILE]
    if os.path.lexists(own / CONFIG_FILE):
        files.append(own / CONFIG_FILE)
    elif os.path.lexists(own / "config.yml"):
        raise BadInput(f"{own / 'config.yml'} would not be read; rename it to {CONFIG_FILE}")
    return load_config(repo.main, files)


class Project(NamedTuple):
    """A repository, with its config and its roles."""

    repo: Repo
    config: Config
    roles: Mapping[str, Role]

    @classmethod
    def load(cls, folder: Path | None = None) -> "Project":
        """Read the project from its main checkout, so that no agent can loosen the gate from a worktree."""
        return cls.of(Repo.discover(folder))

    @classmethod
    def of(cls, repo: Repo) -> "Project":
        own = repo.senders_files / FOLDER
        config = load_project_config(repo)
        roles = load_roles([bundle.ROLES, own / "roles"], config)
        for snippet in config.snippets.values():
            if fault := _audience_fault(snippet, roles):
                raise BadInput(f"{own / CONFIG_FILE}: {fault}")
        return cls(repo, config, roles)

    def host_called(self, name: str | None) -> Host | None:
        """Return a host of the config, or None for this machine."""
        if name is None or name == LOCAL_HOST:
            return None
        if name not in self.config.hosts:
            advice = hint(name, self.config.hosts) if self.config.hosts else "; add `hosts` to it"
            raise BadInput(f"{FOLDER}/{CONFIG_FILE} has no host {quoted(name)}{advice}")
        return self.config.hosts[name]

    def snippets_for(self, role: Role) -> list[Snippet]:
        """Return the snippets that a brief of this role must carry in this repository."""
        snippets = []
        for snippet in self.config.snippets.values():
            if not _is_for(snippet, role):
                continue
            if snippet.when_exists and not os.path.exists(self.repo.main / snippet.when_exists):
                continue
            snippets.append(snippet)
        return snippets

    def field_names(self) -> tuple[str, ...]:
        """Return the name of every field that the config, a role or a genre mentions."""
        names = list(self.config.fields)
        for role in self.roles.values():
            names += role.required
        for required in self.config.genres.values():
            names += required
        return tuple(names)


def _is_for(snippet: Snippet, role: Role) -> bool:
    """Return whether the role lists the snippet, or the snippet lists the role."""
    if snippet.name in role.snippets:
        return True
    audience = snippet.roles or ()
    return role.name in audience or _EVERY_ROLE in audience


def _audience_fault(snippet: Snippet, roles: Mapping[str, Role]) -> str | None:
    """Return what is wrong with the roles that a snippet is for, or None."""
    if snippet.roles is None:
        if any(snippet.name in role.snippets for role in roles.values()):
            return None
        return f"no role gets the snippet {snippet.name!r}; give it `roles: [builder]`, `all` or `[]`"
    choices = [*roles, _EVERY_ROLE]
    for name in snippet.roles:
        if name not in choices:
            return f"the snippet {snippet.name!r} names the unknown role {quoted(name)}{hint(name, choices)}"
    return None
