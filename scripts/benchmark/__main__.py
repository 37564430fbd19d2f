import argparse
import importlib
import json
import os
import platform
import signal
import subprocess
import sys
import time
import traceback

import psutil
from rig.agents import AGENTS
from rig.world import CHECKOUT

from benchmark import peer
from dispatcher import __version__

SECTIONS = (
    *("latency", "launch", "lint", "watcher", "history", "big_repo", "snapshot", "many", "fence", "fleet"),
    *("land", "run", "offline", "commands", "behaviour", "long_reply", "hosts"),
)


def parse_options():
    parser = argparse.ArgumentParser("scripts/bench", description="Prints medians and ratios as Markdown.")
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of: {', '.join(SECTIONS)}")
    parser.add_argument("--samples", type=int, default=9, help="slow cases take a third, quick ones triple")
    parser.add_argument(
        "--runtime", action="append", choices=sorted(AGENTS), help="for `commands` and `long_reply`"
    )
    parser.add_argument(
        "--live", type=int, default=64, help="agents in `hosts`, and in `many` at about 170 MB each"
    )
    parser.add_argument(
        "--files", type=int, default=100_000, help="files in `big_repo`, `snapshot` and `land`"
    )
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"no section is called {min(unknown)}; choose from {', '.join(SECTIONS)}")
    if min(options.samples, options.live, options.files) < 1:
        parser.error("--samples, --live and --files take 1 or more")
    options.few, options.plenty = max(options.samples // 3, 1), options.samples * 3
    return options


def describe_machine():
    tmux = subprocess.run(["tmux", "-V"], capture_output=True, text=True).stdout.strip()
    agents = map(
        " ".join, json.loads((CHECKOUT / "tests/rig/package.json").read_text())["dependencies"].items()
    )
    print(
        f"dispatch-ticket {__version__}, {peer.PIN}, Python {platform.python_version()}, {tmux}, "
        f"{', '.join(agents)}.\n{platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, load {os.getloadavg()[0]:.1f} at the start."
    )


def print_section(name, options):
    section, started = importlib.import_module(f"benchmark.{name}"), time.monotonic()
    print(f"\n## {name}\n\n{section.__doc__}\n", flush=True)
    for number, row in enumerate(section.measure(options)):
        heading = [[*row], ["---"] * len(row)] if number == 0 else []
        for cells in (*heading, row.values()):
            print(f"| {' | '.join(cells)} |", flush=True)
    print(f"({name} took {time.monotonic() - started:.0f} s)", file=sys.stderr)


def main():
    options, broken = parse_options(), []
    # So that a terminated run removes its servers and agents, as an interrupted one does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    describe_machine()
    for name in options.sections or SECTIONS:
        try:
            print_section(name, options)
        except Exception:
            traceback.print_exc()
            broken.append(name)
    return f"could not be measured: {', '.join(broken)}" if broken else 0


sys.exit(main())
