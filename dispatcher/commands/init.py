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
    """Copy the default files into `.dispatch/`. One that is already there is kept as it is."""
    folder = Repo.discover().main / FOLDER
    originals = {folder / CONFIG_FILE: bundle.ROLES / CONFIG_FILE}
    for role_file in sorted(bundle.ROLES.glob("*.md")):
        originals[folder / "roles" / role_file.name] = role_file

    created = []
    kept = []
    try:
        (folder / "roles").mkdir(parents=True, exist_ok=True)
        for target, original in originals.items():
            if os.path.lexists(target):
                kept.append(target)
            else:
                target.write_bytes(original.read_bytes())
                created.append(target)
    except OSError as error:
        message = f"cannot write {error.filename}: {error.strerror}; fix that and run this again"
        raise BadInput(message) from None
    return Initialised(created, kept)
