"""The first program of a launched pane: it reads from a named pipe what to run, and becomes that.

`handover` writes to the pipe. This file runs as a script, and every launch waits for its imports.
"""

import _signal  # type: ignore[import-not-found]  # `signal` would import `enum`, which is slow.
import errno
import marshal
import os
import sys

# What tmux sets for each pane, whatever the environment of its server.
PANE_VARIABLES = ("TMUX", "TMUX_PANE", "TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION")


def main(pipe_path: str) -> None:
    # Opened without waiting: if the sender is dead, the pipe has no writer and reads as empty.
    with open(os.open(pipe_path, os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        os.set_blocking(pipe.fileno(), True)
        os.unlink(pipe_path)
        folder, argv, environment = marshal.load(pipe)
    for name in PANE_VARIABLES:
        if name in os.environ:
            environment[os.fsencode(name)] = os.fsencode(os.environ[name])
    # Python ignores these two, and the agent would inherit that.
    _signal.signal(_signal.SIGPIPE, _signal.SIG_DFL)
    _signal.signal(_signal.SIGXFSZ, _signal.SIG_DFL)
    os.chdir(folder)
    try:
        os.execve(argv[0], argv, environment)
    except OSError as error:
        if error.errno != errno.ENOEXEC:
            raise
        os.execve("/bin/sh", [b"/bin/sh", *argv], environment)  # A script with no `#!`, as a shell runs it.


if __name__ == "__main__":
    try:
        main(sys.argv[1])
    except EOFError:
        sys.exit("dispatch-ticket: the command that opened this pane ended before it started the agent")
    except OSError as error:
        sys.exit(f"dispatch-ticket: cannot start the agent: {error}")
