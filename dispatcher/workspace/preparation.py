"""Commands that prepare a worktree. Each carries a mark, by which it is found even if we have died."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from dispatcher.model.errors import BadInput
from dispatcher.system import processes
from dispatcher.system.git import environment

_MARK = "DISPATCH_TICKET_PREPARING"
_OUTPUT_SHOWN = 1500  # Bytes.


def mark(worktree: Path) -> dict[str, str]:
    """Return the variables by which `end` finds a command and its offspring."""
    return processes.marked(_MARK, str(worktree))


def run(worktree: Path, what: str, script: str, variables: Mapping[str, str]) -> None:
    """Run a shell script in the worktree. Raises if it fails, with the end of its output."""
    import tempfile  # Slow to import, and most launches run no script.

    # A file, not a pipe: a server that the script leaves running would hold a pipe open.
    with tempfile.TemporaryFile() as log:
        finished = subprocess.run(
            ["/bin/sh", "-c", script],
            cwd=worktree,
            env={**environment(), **variables, **mark(worktree)},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
        if not finished.returncode:
            return
        size = log.seek(0, os.SEEK_END)
        log.seek(max(size - _OUTPUT_SHOWN, 0))
        said = log.read().decode(errors="replace").strip()
    raise BadInput(f"{what} failed with exit {finished.returncode}; fix it and run this again", output=said)


def end(worktree: Path) -> None:
    """End what is still preparing the worktree, which would go on writing while that is removed."""
    processes.end_marked(_MARK, str(worktree))
