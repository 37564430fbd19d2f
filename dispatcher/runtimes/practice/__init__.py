"""The practice agent of `demo`, which has no model. It is the smallest runtime, and the one to read first."""

import sys
from collections.abc import Sequence

from dispatcher import __version__
from dispatcher.runtimes.protocol import Quirks, Runtime

# Its arguments. The path of its record follows them.
PROGRAM = ["-P", "-m", "dispatcher.demo.agent"]


def is_process(argv: Sequence[str]) -> bool:
    return list(argv[1:-1]) == PROGRAM


RUNTIME = Runtime(
    name="practice",
    title="the practice agent",
    executable=sys.executable,
    is_process=is_process,
    tested_version=__version__,
    install_command="",
    quirks=Quirks(record_lag_s=0.3),
)
