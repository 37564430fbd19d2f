"""Copy the default config and roles into the main checkout, for the project to change."""

import os
from pathlib import Path
from typing import NamedTuple

from dispatcher.model.errors import BadInput
from dispatcher.project import CONFIG_FILE, FOLDER
from dispatcher.system import bundle
from dispatcher.system.git import Repo


class Initialised(NamedTuple):
    created: list[Path]
    kept: list[Path]


def init() -> Initialised:
    """A file that is already there is kept as it is."""
    folder = Repo.discover().main / FOLDER
    copies = {folder / CONFIG_FILE: bundle.ROLES / CONFIG_FILE}
    copies |= {folder / "roles" / role.name: role for role in sorted(bundle.ROLES.glob("*.md"))}
    kept = [target for target in copies if os.path.lexists(target)]
    created = [target for target in copies if target not in kept]
    try:
        (folder / "roles").mkdir(parents=True, exist_ok=True)
        for target in created:
            target.write_bytes(copies[target].read_bytes())
    except OSError as error:
        raise BadInput(
            f"cannot write {error.filename}: {error.strerror}; fix that and run this again"
        ) from None
    return Initialised(created, kept)
