"""The two machines, their project and its backlog."""

import contextlib
import shlex
import sys
import time
from pathlib import Path

from rig.backlogs import backlog
from rig.hosts import FarHost
from rig.network import Network
from rig.world import World

from soaking.loop import tickets
from soaking.loop.mind import Mind
from soaking.user import Tally

CHECK = Path(__file__).with_name("check.sh")


class Scene(contextlib.ExitStack):
    def __init__(self, options):
        super().__init__()
        self.options = options
        self.tickets = tickets.draw(options.count, options.seed)
        self.tally = Tally()
        self.tracebacks = []
        self._started = time.monotonic()

    def build(self):
        runtime = "claude" if self.options.claude else "scripted"
        self.home = home = self.enter_context(World(runtime))
        if self.options.partitions:
            self.box = self.enter_context(Network(home)).add_host("box", runtime)
        else:
            self.box = self.enter_context(FarHost(home, runtime=runtime))
        self.worlds = (home, self.box.world)
        for world in self.worlds:
            (world.bin / "python3").symlink_to(Path(sys.executable).resolve())
        self.journal = home.write(home.root / "written.txt", "")
        self.log = home.write(home.root / "soak.log", "")
        self.mind = Mind(self.tickets, self.journal)
        home.model.unscripted = self.mind.answer
        self._write_backlog()
        self._set_up_project()

    def _write_backlog(self):
        self.backlog = backlog(self.home, *(ticket.brief for ticket in self.tickets))

    def drop_tickets_not_begun(self):
        live = self.home.markers()
        self.tickets = [one for one in self.tickets if one.name in self.mind.heard or one.id in live]
        self._write_backlog()
        print(f"time is up, so the backlog is cut to {len(self.tickets)} tickets", flush=True)

    @property
    def is_out_of_time(self):
        return bool(self.options.minutes) and self.seconds > self.options.minutes * 60

    def _set_up_project(self):
        home, lanes = self.home, self.options.lanes
        home.write(home.repo / ".gitignore", "*.scratch\n")
        home.git("add", ".gitignore")
        home.git("commit", "-qm", "Ignore scratch files")
        home.role("builder", delivers="commits")
        slots_there = max(1, lanes // 3)
        hosts = {
            "box": self.box.entry | {"slots": slots_there},
            "local": {"slots": max(1, lanes - slots_there)},
        }
        # It takes a moment, so that there is something to kill.
        check = f"sleep 0.2 && sh {shlex.quote(str(CHECK))}"
        home.config(hosts=hosts, checks={"tests": check}, max_checks=lanes, retries=4)

    @property
    def seconds(self):
        return time.monotonic() - self._started

    def note(self, text):
        with self.log.open("a") as log:
            print(f"{self.seconds:7.1f} {text}", file=log)

    def happened(self, what, detail=""):
        self.note(f"** {what} {detail}")
        self.tally.count(what)
