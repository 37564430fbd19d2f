"""Copy the default config and roles into the main checkout, for the project to change."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from dispatcher.model.errors import BadInput
from dispatcher.project import CONFIG_FILE, FOLDER, Config, load_project_config
from dispatcher.project.checks_proposal import config_lines, propose_checks
from dispatcher.project.setup_proposal import config_line, propose_setup
from dispatcher.system import bundle
from dispatcher.system.git import Repo

_SETUP_EXAMPLE = re.compile(r"^# setup:.*\n", re.MULTILINE)
_CHECKS_EXAMPLE = re.compile(r"^# checks:\n(?:#   .*\n)+", re.MULTILINE)


class Initialised(NamedTuple):
    created: list[Path]
    kept: list[Path]
    setup: str | None  # The command that is proposed, unless the config had one.
    checks: Mapping[str, str]  # The commands that are proposed, by name, unless the config had some.
    config_is_new: bool  # Only a new config holds the proposals.


def init() -> Initialised:
    """Copy the default files into `.dispatch/`. One that is already there is kept as it is."""
    repo = Repo.discover()
    folder = repo.main / FOLDER
    config = folder / CONFIG_FILE
    settings = _settings_if_readable(repo)
    setup = propose_setup(repo.main) if settings and not settings.setup else None
    checks = propose_checks(repo.main) if settings and not settings.checks else {}
    contents = {config: _default_config(setup, checks)}
    for role_file in sorted(bundle.ROLES.glob("*.md")):
        contents[folder / "roles" / role_file.name] = role_file.read_bytes()

    created = []
    kept = []
    try:
        (folder / "roles").mkdir(parents=True, exist_ok=True)
        for target, content in contents.items():
            if os.path.lexists(target):
                kept.append(target)
            else:
                target.write_bytes(content)
                created.append(target)
    except OSError as error:
        message = f"cannot write {error.filename}: {error.strerror}; fix that and run this again"
        raise BadInput(message) from None
    return Initialised(created, kept, setup, checks, config_is_new=config in created)


def _settings_if_readable(repo: Repo) -> Config | None:
    try:
        return load_project_config(repo)
    except BadInput:
        return None


def _default_config(setup: str | None, checks: Mapping[str, str]) -> bytes:
    """Return the default config, with the proposals in place of its examples.

    The checks stay comments: they run an agent's code outside its sandbox, which is for the user to allow.
    """
    text = (bundle.ROLES / CONFIG_FILE).read_text()
    if setup:
        text = _SETUP_EXAMPLE.sub(lambda _: f"{config_line(setup)}\n", text)
    if checks:
        comments = "".join(f"# {line}\n" for line in config_lines(checks))
        text = _CHECKS_EXAMPLE.sub(lambda _: comments, text)
    return text.encode()
