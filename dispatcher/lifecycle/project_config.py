"""The project's config, for a process that is better off without the YAML parser."""

from typing import TYPE_CHECKING

from dispatcher.system.git import Repo

if TYPE_CHECKING:
    from dispatcher.project import Config


def own_config(repo: Repo) -> "Config | None":
    """Return the main checkout's config, or None if it has none, and so no `checks` and no `notify`."""
    if not any(repo.senders_files.glob(".dispatch/config.*")):
        return None
    from dispatcher.project import load_project_config  # Slow to import.

    return load_project_config(repo)
