"""Peak memory with a 50 MB reply, on Linux. A short reply is lengthened in the record before it is read."""

import contextlib
import re
import sqlite3
import sys
import time
from pathlib import Path

import psutil
from rig.agents import AGENTS
from rig.model import Hold, Say
from rig.world import COMMAND, World, until

ID = "builder-t-1"
# As it stands in JSON.
LONG = "Some words of a very long reply, line after line.\\n" * 1_000_000
# A small process starts the command, since a child inherits its parent's peak.
PRINT_PEAK = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)
SETTLE_S = 2


def megabytes(kibibytes):
    return f"{int(kibibytes) * 1024 / 1e6:.0f} MB"


def peak_of(world, verb):
    return megabytes(world.sh(sys.executable, "-c", PRINT_PEAK, COMMAND, verb, ID))


def peak_until_it_exits(watcher):
    peak = 0
    with contextlib.suppress(OSError):
        while found := re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{watcher.pid}/status").read_text()):
            peak = found[1]
            time.sleep(0.005)
    return megabytes(peak)


def end_a_turn_unseen(world, word):
    """Have a turn end with the long reply while its watcher is stopped. Return the watcher."""
    world.model.script(hold := Hold(Say(word)))
    sent = world.json("say", ID, "Go on.")
    until(hold.reached.is_set)
    time.sleep(SETTLE_S)
    watcher = psutil.Process(sent["watcher_pid"])
    watcher.suspend()
    hold.release()
    world.see(sent["pane"], word)
    time.sleep(SETTLE_S)
    lengthen(world, word)
    return watcher


def lengthen(world, word):
    for path in [*world.home.rglob("*.jsonl"), *world.state.rglob("stop.json")]:
        content = path.read_bytes()
        if word.encode() in content:
            path.write_bytes(content.replace(word.encode(), LONG.encode()))
    for path in world.home.rglob("opencode*.db"):
        with contextlib.closing(sqlite3.connect(path)) as database, database:
            database.execute("UPDATE part SET data = replace(data, ?, ?)", (word, LONG))


def measure(options):
    for runtime in options.runtime or sorted(AGENTS):
        row = {"runtime": runtime}
        with World(runtime) as world:
            world.run("send", world.ticket(), "--wait")
            for verb in ("status", "wait"):
                watcher = end_a_turn_unseen(world, f"ZEBRA{verb}")
                row[f"`{verb}`, first to read"] = peak_of(world, verb)
                watcher.resume()
                assert "cut the middle" in world.json("wait", ID)["reply"]
                row[f"`{verb}`, later"] = peak_of(world, verb)
            watcher = end_a_turn_unseen(world, "ZEBRAwatcher")
            watcher.resume()
            row["the watcher"] = peak_until_it_exits(watcher)
        yield row
