"""A short-lived process that gives queued changes to the project's `notify` command, in order."""

import contextlib
import subprocess
import sys
import tempfile
from pathlib import Path

from dispatcher.git import Repo
from dispatcher.project import Project
from dispatcher.store.files import lock_path, try_lock
from dispatcher.store.ledger import Ledger

# A command that takes longer goes on by itself, so that it delays no later change for long.
_PATIENCE_S = 2


def drain(repo: Repo) -> None:
    command, ledger = Project.load(repo.main).config.notify, Ledger(repo)
    with try_lock(lock_path(repo, "notifier"), patience=600) as held:
        while held is not None and (notice := ledger.take_notice()):
            if command:
                _give(command, notice, repo.main)


def _give(command: str, notice: str, folder: Path) -> None:
    # A file, not a pipe: a command that never reads cannot block us.
    with tempfile.TemporaryFile() as stdin, contextlib.suppress(subprocess.TimeoutExpired):
        stdin.write(f"{notice}\n".encode())
        stdin.seek(0)
        subprocess.Popen(["/bin/sh", "-c", command], stdin=stdin, cwd=folder).wait(_PATIENCE_S)


if __name__ == "__main__":
    common_dir, main = map(Path, sys.argv[1:])
    drain(Repo(common_dir, main, main))
