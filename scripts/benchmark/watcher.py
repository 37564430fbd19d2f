"""One watcher during a long turn, from 10 s after the send. Its CPU time includes its children's."""

import time

import psutil
from rig.model import Hold
from rig.world import World

from benchmark.timing import judged, row

LEAD_IN_S = 10


def measure(options):
    with World() as world:
        world.model.script(Hold())
        watcher = psutil.Process(world.json("send", world.ticket())["watcher_pid"])
        time.sleep(LEAD_IN_S)
        before, seconds = sum(watcher.cpu_times()[:4]), options.plenty
        time.sleep(seconds)
        percent = (sum(watcher.cpu_times()[:4]) - before) / seconds * 100
        megabytes = watcher.memory_info().rss / 1e6
    yield row("resident memory", f"{megabytes:.1f} MB", "", "", *judged(megabytes, 25, 15, " MB"))
    yield row(f"share of a core over {seconds} s", f"{percent:.2f}%", "", "", *judged(percent, 0.5, 0.1, "%"))
