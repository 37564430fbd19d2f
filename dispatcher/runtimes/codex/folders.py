"""The folders in which Codex works, and keeps its files."""

from collections.abc import Mapping
from pathlib import Path

from dispatcher.runtimes.options import values_of
from dispatcher.system import processes


def user_home(environment: Mapping[str, str]) -> Path:
    return Path(environment.get("HOME") or Path.home())


def codex_home(environment: Mapping[str, str]) -> Path:
    """Return the folder that holds Codex's settings and its rollouts."""
    if chosen := environment.get("CODEX_HOME"):
        return Path(chosen)
    return user_home(environment) / ".codex"


def working_folder(pid: int) -> Path | None:
    """Return the folder in which a Codex works. With `--cd`, its process stays where it was started."""
    folder = processes.folder(pid)
    if not folder:
        return None
    if chosen := values_of(processes.argv(pid), "--cd", "-C"):
        folder = folder / chosen[-1]
    return folder.resolve()
