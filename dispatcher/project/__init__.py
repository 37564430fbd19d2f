"""The one registry of roles, genres and snippets, which feeds the renderer, `lint --fix` and the rules."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from dispatcher.model.errors import BadInput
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
    own = repo.main / FOLDER
    files = [bundle.ROLES / CONFIG_FILE]
    if os.path.lexists(own / CONFIG_FILE):
        files.append(own / CONFIG_FILE)
    elif os.path.lexists(own / "config.yml"):
        raise BadInput(f"{own / 'config.yml'} would not be read; rename it to {CONFIG_FILE}")
    return load_config(repo.main, files)


class Project(NamedTuple):
    repo: Repo
    config: Config
    roles: Mapping[str, Role]

    @classmethod
    def load(cls, folder: Path | None = None) -> "Project":
        """Reads the main checkout only, so that no agent can loosen the gate from its worktree."""
        repo = Repo.discover(folder)
        own = repo.main / FOLDER
        config = load_project_config(repo)
        roles = load_roles([bundle.ROLES, own / "roles"], config)
        for snippet in config.snippets.values():
            if fault := _audience_fault(snippet, roles):
                raise BadInput(f"{own / CONFIG_FILE}: {fault}")
        return cls(repo, config, roles)

    def snippets_for(self, role: Role) -> list[Snippet]:
        """The snippets that a brief of this role must carry in this repository."""
        return [
            snippet
            for snippet in self.config.snippets.values()
            if snippet.name in role.snippets or {role.name, _EVERY_ROLE} & {*(snippet.roles or ())}
            if not snippet.when_exists or os.path.exists(self.repo.main / snippet.when_exists)
        ]

    def field_names(self) -> tuple[str, ...]:
        """Every field that the registry mentions."""
        required = [*(role.required for role in self.roles.values()), *self.config.genres.values()]
        return (*self.config.fields, *(name for names in required for name in names))


def _audience_fault(snippet: Snippet, roles: Mapping[str, Role]) -> str | None:
    choices = [*roles, _EVERY_ROLE]
    for name in snippet.roles or ():
        if name not in choices:
            return f"the snippet {snippet.name!r} names the unknown role {quoted(name)}{hint(name, choices)}"
    if snippet.roles is None and not any(snippet.name in role.snippets for role in roles.values()):
        return f"no role gets the snippet {snippet.name!r}; give it `roles: [builder]`, `all` or `[]`"
    return None
