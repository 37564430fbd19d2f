"""Copy the default config and roles into the main checkout, for the project to change."""

import os
from pathlib import Path
from typing import NamedTuple

from dispatcher.model.errors import BadInput
from dispatcher.project import CONFIG_FILE, FOLDER, load_project_config
from dispatcher.project.setup_proposal import config_line, propose_setup
from dispatcher.system import bundle
from dispatcher.system.git import Repo


class Initialised(NamedTuple):
    created: list[Path]
    kept: list[Path]
    setup: str | None = None  # The command that is proposed, unless the config had one.
    setup_is_written: bool = False  # It is not, in a config that was already there.


def init() -> Initialised:
    """Copy the default files into `.dispatch/`. One that is already there is kept as it is."""
    repo = Repo.discover()
    folder = repo.main / FOLDER
    config = folder / CONFIG_FILE
    setup = None if _may_have_setup(repo) else propose_setup(repo.main)
    contents = {config: _default_config(setup)}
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
    return Initialised(created, kept, setup, setup_is_written=bool(setup) and config in created)


def _may_have_setup(repo: Repo) -> bool:
    try:
        return bool(load_project_config(repo).setup)
    except BadInput:
        return True


def _default_config(setup: str | None) -> bytes:
    """Return the default config, with `setup` in place of its example."""
    lines = (bundle.ROLES / CONFIG_FILE).read_text().splitlines()
    if setup:
        lines = [config_line(setup) if line.startswith("# setup:") else line for line in lines]
    return "".join(f"{line}\n" for line in lines).encode()
