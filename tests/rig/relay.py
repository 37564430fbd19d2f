"""`relay.py FOLDER COMMAND...`: runs COMMAND on a pty of its own, and can hold back or lose its input.

While FOLDER/hold exists, input stays unread. While FOLDER/lose-enter exists, a lone Enter is dropped.
"""

import fcntl
import os
import pty
import select
import sys
import termios
import tty
from pathlib import Path


def relay(folder, command):
    size = fcntl.ioctl(0, termios.TIOCGWINSZ, bytes(8))
    pid, terminal = pty.fork()
    if pid == 0:
        fcntl.ioctl(0, termios.TIOCSWINSZ, size)
        os.execvp(command[0], command)
    tty.setraw(0)
    while True:
        for source in select.select(
            [terminal] if (folder / "hold").exists() else [terminal, 0], [], [], 0.02
        )[0]:
            if source == 0 and (folder / "hold").exists():
                continue
            try:
                data = os.read(source, 1024)
            except OSError:
                return
            if not data:
                return
            if source == terminal:
                os.write(1, data)
            elif not (data == b"\r" and (folder / "lose-enter").exists()):
                os.write(terminal, data)


if __name__ == "__main__":
    relay(Path(sys.argv[1]), sys.argv[2:])
