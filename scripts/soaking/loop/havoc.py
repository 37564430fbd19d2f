"""What goes wrong while the backlog runs. The seed fixes the faults' order, but not what each hits."""

import contextlib
import itertools
import random
import subprocess
import threading
import time

import psutil

from soaking.loop.commands import Command
from soaking.loop.scene import CHECK

_LOOK_FOR_A_VICTIM_S = 1


class Havoc:
    def __init__(self, scene):
        self.run = None  # The `run` that is going.
        self._scene = scene
        self._chance = random.Random(f"{scene.options.seed}-victims")
        self._over = threading.Event()
        self._serial = itertools.count(1)
        kills = {self.kill_watcher: 4, self.kill_follower: 2}
        kills |= {self.kill_check: 2, self.kill_pane: 3, self.cut_connections: 2}
        outages = {self.stop_sshd: 1, self.partition: 1 if scene.options.partitions else 0}
        # Each runs in a thread of its own, with a fault once in so many paces.
        self._strands = [(kills, 1), (outages, 30), ({self.commit: 1}, 6), ({self.land: 1}, 8)]
        # A longer backlog takes longer to gate, and most runs are to get past that.
        self._strands.append(({self.kill_run: 1}, 8 + scene.options.count / 50))

    def begin(self, pool):
        return [pool.submit(self._repeat, number, *strand) for number, strand in enumerate(self._strands)]

    def end(self):
        self._over.set()

    def _repeat(self, number, weights, paces):
        options = self._scene.options
        chance = random.Random(f"{options.seed}-faults-{number}")
        while not self._over.wait(chance.uniform(0, 2 * paces * options.pace)):
            (fault,) = chance.choices(list(weights), list(weights.values()))
            fault()

    def kill_run(self):
        if self.run:
            self.run.kill(self._chance)

    def kill_watcher(self):
        self._kill_one("watcher", "dispatcher.lifecycle.watcher")

    def kill_follower(self):
        self._kill_one("follower", "dispatcher.hosts.follower")

    def kill_check(self):
        self._kill_one("check", str(CHECK))

    def _kill_one(self, what, word):
        deadline = time.monotonic() + _LOOK_FOR_A_VICTIM_S
        while time.monotonic() < deadline:
            with contextlib.suppress(psutil.Error):
                if found := self._ours_with(word):
                    victim = self._chance.choice(found)
                    detail = f"{' '.join(victim.cmdline()[-3:])} in {victim.cwd()}"
                    victim.kill()
                    self._scene.happened(f"{what} killed", detail)
                    return
            time.sleep(0.25)

    def _ours_with(self, word):
        homes = [str(world.home) for world in self._scene.worlds]
        named = [
            one for one in psutil.process_iter(["cmdline"]) if word in " ".join(one.info["cmdline"] or ())
        ]
        return [process for process in named if process.environ().get("HOME") in homes]

    def kill_pane(self):
        # A pane, or its whole server, may go at any moment.
        with contextlib.suppress(AssertionError):
            panes = [(world, pane) for world in self._scene.worlds for pane in world.panes()]
            if panes:
                world, pane = self._chance.choice(panes)
                folder = world.tmux("display", "-p", "-t", pane, "#{pane_current_path}")
                world.tmux("kill-pane", "-t", pane)
                self._scene.happened("pane killed", folder)

    def cut_connections(self):
        with contextlib.suppress(psutil.NoSuchProcess):  # Its sshd is stopped just now.
            self._scene.box.cut()
            self._scene.happened("connections cut")

    def stop_sshd(self):
        self._scene.box.stop()
        self._scene.happened("host down")
        self._over.wait(self._chance.uniform(1, 8))
        self._scene.box.start()

    def partition(self):
        self._scene.box.partition()
        self._scene.happened("partition")
        self._over.wait(self._chance.uniform(2, 20))
        self._scene.box.heal()

    def land(self):
        """A person lands what is done, beside `run`, and mostly does not see it through."""
        land = Command(self._scene, "land", "--all")
        if self._chance.random() < 0.7:
            with contextlib.suppress(subprocess.TimeoutExpired):
                land.process.wait(self._chance.uniform(0.2, 2.5))
            land.kill(self._chance)
        land.finish()
        if not land.was_killed:
            self._scene.happened("`land` by a person")

    def commit(self):
        """A person commits a line in the main checkout, often to a file that an agent is working on."""
        home = self._scene.home
        live = home.markers()
        taken = [file for ticket in self._scene.tickets if ticket.id in live for file in ticket.files]
        file = self._chance.choice(taken) if taken and self._chance.random() < 0.4 else "src/person.txt"
        mark = f"mark-person-{next(self._serial)}."
        with (home.repo / file).open("a") as opened:
            print("edit", mark, file=opened)
        # A landing may hold git's locks for a moment.
        again = "for _ in $(seq 8); do git add $0 && git commit -qm $1 $0 && exit; sleep 0.3; done; exit 1"
        done = subprocess.run(
            ["sh", "-c", again, file, mark], cwd=home.repo, env=home.env, capture_output=True
        )
        if done.returncode:
            self._scene.happened("commit by a person, refused by git", done.stderr.decode()[-300:])
            return
        with self._scene.journal.open("a") as journal:
            print(mark, file, file=journal)
        self._scene.happened("commit by a person", file)
