"""The command line: arguments in, text or JSON out. Each verb is a module with a `command`."""

import contextlib
import gc
import importlib
import os
import sys

VERBS = (
    *("new", "lint", "render", "send", "fleet"),
    *("wait", "status", "peek", "say", "answer", "interrupt", "resubmit", "resume", "close"),
    *("prune", "audit", "init", "doctor", "demo"),
)


def main() -> None:
    # Start-up allocates much and frees little, so collecting then only costs time.
    gc.set_threshold(100_000)
    from dispatcher.cli.app import run

    arguments = sys.argv[1:]
    # Only the verb being run is imported; help and completion need them all.
    verbs = arguments[:1] if arguments and arguments[0] in VERBS else VERBS
    commands = {verb: importlib.import_module(f"{__name__}.{verb}").command for verb in verbs}
    code = run(commands, arguments)
    with contextlib.suppress(OSError):
        sys.stdout.flush()
    # Everything is written by now, and tearing the interpreter down would add 10 ms.
    os._exit(code)
