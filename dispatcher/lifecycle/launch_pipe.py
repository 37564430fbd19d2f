"""Starting a program in a new pane, with an environment that no file, argument or tmux server gets to hold.

The pane runs `launcher`, which takes the program from a named pipe. Either side notices if the other dies.
"""

import contextlib
import marshal
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from dispatcher.lifecycle import launcher
from dispatcher.system import processes
from dispatcher.system.polling import poll
from dispatcher.system.processes import Process


@dataclass(frozen=True)
class Program:
    argv: Sequence[str]
    folder: Path
    environment: Mapping[str, str]

    def encode(self) -> bytes:
        """Return it as the launcher reads it: in bytes, since the launcher's locale may be another."""
        argv = [os.fsencode(word) for word in self.argv]
        environment = {os.fsencode(name): os.fsencode(value) for name, value in self.environment.items()}
        return marshal.dumps((os.fsencode(self.folder), argv, environment))


@dataclass(frozen=True)
class Handover:
    """An open pipe, from which one launcher takes its program."""

    path: Path
    descriptor: int

    @property
    def command(self) -> list[str]:
        """What the pane has to run."""
        return [sys.executable, "-I", "-S", launcher.__file__, str(self.path)]

    def give(self, program: Program, pid: int, timeout: float) -> None:
        """Write the program, and wait until the launcher with this pid has become it, or has died."""
        unsent = program.encode()

        def is_over() -> bool:
            nonlocal unsent
            with contextlib.suppress(BlockingIOError):
                unsent = unsent[os.write(self.descriptor, unsent) :]
            # The launcher deletes the pipe once it has it open.
            has_become_it = not self.path.exists() and processes.argv(pid)[1:] != self.command[1:]
            return (not unsent and has_become_it) or not Process.of(pid)

        poll(is_over, timeout)


@contextlib.contextmanager
def open_handover(pane_folder: Path) -> Iterator[Handover]:
    """Make the pipe. Enter this before the pane is opened, so that its launcher finds a writer."""
    path = pane_folder / "start"  # `launch_of` knows our panes by this name.
    os.mkfifo(path, 0o600)
    # For reading too, or it could not be opened before the launcher has opened it.
    descriptor = os.open(path, os.O_RDWR | os.O_NONBLOCK)
    try:
        yield Handover(path, descriptor)
    finally:
        os.close(descriptor)
        path.unlink(missing_ok=True)
