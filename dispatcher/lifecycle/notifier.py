"""A short-lived process that gives queued changes to the project's `notify` command, in order."""

import contextlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from dispatcher.model.errors import DispatchError
from dispatcher.project import Project
from dispatcher.store import markers
from dispatcher.store.files import lock_path, try_lock
from dispatcher.store.ledger import Ledger
from dispatcher.system import processes
from dispatcher.system.git import Repo

# A command that takes longer goes on by itself, so that it delays no later change for long.
_PATIENCE_S = 2


def drain(repo: Repo) -> None:
    command, ledger = Project.load(repo.main).config.notify, Ledger(repo)
    with try_lock(lock_path(repo, "notifier"), patience=600) as held:
        while held is not None and (notice := ledger.take_notice()):
            if command:
                _give(command, notice, repo.main, _senders_environment(repo, json.loads(notice)["id"]))


def _senders_environment(repo: Repo, dispatch_id: str) -> dict[str, str] | None:
    """Return the environment that the dispatch was launched with, while its agent is there to hold it.

    Ours is that of whoever noticed a change first, who may have sent another dispatch, or none.
    """
    with contextlib.suppress(DispatchError):
        marker = markers.find(repo, dispatch_id)
        if marker and "pane" in marker.made and marker.agent and marker.agent.is_alive():
            return processes.environment(marker.agent.pid) or None
    return None


def _give(command: str, notice: str, folder: Path, env: dict[str, str] | None) -> None:
    # A file, not a pipe: a command that never reads cannot block us.
    with tempfile.TemporaryFile() as stdin, contextlib.suppress(subprocess.TimeoutExpired):
        stdin.write(f"{notice}\n".encode())
        stdin.seek(0)
        subprocess.Popen(["/bin/sh", "-c", command], stdin=stdin, cwd=folder, env=env).wait(_PATIENCE_S)


if __name__ == "__main__":
    common_dir, main = map(Path, sys.argv[1:])
    drain(Repo(common_dir, main, main))
