"""Commands that prepare a worktree. Each carries a mark, by which it is found even if we have died."""

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from dispatcher.model.errors import BadInput
from dispatcher.system import processes

MARK = "DISPATCH_TICKET_PREPARING"
_OUTPUT_SHOWN = 1500  # Bytes.


def mark(worktree: Path) -> dict[str, str]:
    """Return the variables by which `end` finds a command and its offspring."""
    return processes.marked(MARK, str(worktree))


@dataclass
class Failure:
    how: str  # Such as "failed with exit 1".
    output: str  # The end of what it printed. That may hold a secret, so it goes into no file.


def run(worktree: Path, what: str, script: str, whole_environment: Mapping[str, str]) -> None:
    """Run a shell script in the worktree. Raises if it fails."""
    if failure := attempt(worktree, script, whole_environment):
        raise BadInput(f"{what} {failure.how}; fix it and run this again", output=failure.output)


def attempt(
    worktree: Path, script: str, whole_environment: Mapping[str, str], timeout: float | None = None
) -> Failure | None:
    """Run a shell script in the worktree, and return how it failed, if it did."""
    import tempfile  # Slow to import, and most launches run no script.

    # A file, not a pipe: a server that the script leaves running would hold a pipe open.
    with tempfile.TemporaryFile() as log:
        try:
            subprocess.run(
                ["/bin/sh", "-c", script],
                cwd=worktree,
                env={**whole_environment, **mark(worktree)},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                timeout=timeout,
                check=True,
            )
            return None
        except subprocess.CalledProcessError as error:
            how = f"failed with exit {error.returncode}"
        except subprocess.TimeoutExpired:
            how = f"was stopped after {timeout} s"
        size = log.seek(0, os.SEEK_END)
        log.seek(max(size - _OUTPUT_SHOWN, 0))
        return Failure(how, log.read().decode(errors="replace").strip())


def end(worktree: Path) -> None:
    """End what is still preparing the worktree, which would go on writing while that is removed."""
    processes.end_marked(MARK, str(worktree))
