"""`killed_at.py SIGNAL STEP ARGS...`: `dispatch-ticket ARGS`, signalled just before its STEPth step.

A step is a program started, a file replaced or deleted, or a ledger write.
"""

import os
import signal
import sqlite3
import sys

from dispatcher.cli import main

SIGNAL, STEP = signal.Signals[sys.argv[1]], int(sys.argv[2])
steps, last_command = 0, None


def step():
    global steps
    steps += 1
    if steps == STEP:
        os.write(2, b"signalled\n")
        os.kill(os.getpid(), SIGNAL)


def on_event(event, args):
    global last_command
    # Looking again and again is one step.
    if event == "subprocess.Popen" and list(args[1]) != last_command:
        last_command = list(args[1])
        step()
    elif event == "os.rename" or (event == "os.remove" and os.path.exists(args[0])):
        step()


class Stepping(sqlite3.Connection):
    def execute(self, statement, *values):
        if statement.startswith(("INSERT", "UPDATE", "COMMIT")):
            step()
        return super().execute(statement, *values)


connect = sqlite3.connect
sqlite3.connect = lambda *args, **options: connect(*args, factory=Stepping, **options)
sys.addaudithook(on_event)
sys.argv[1:3] = []
main()
