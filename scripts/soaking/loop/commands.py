"""A command that runs in the background, and may be killed."""

import contextlib
import os
import signal
import threading


class Command:
    def __init__(self, scene, verb, *args):
        self._scene, self._verb = scene, verb
        scene.note(f"$ {verb} {' '.join(map(str, args))}")
        self.process = scene.home.spawn(verb, *args)
        self.output = ""
        self.was_killed = False
        self._readers = [threading.Thread(target=read, daemon=True) for read in (self._keep, self._log)]
        for reader in self._readers:
            reader.start()

    def _keep(self):
        self.output = self.process.stdout.read()

    def _log(self):
        for line in self.process.stderr:
            self._scene.note(f"{self._verb}: {line.rstrip()}")
            if line.startswith("Traceback") and not self.was_killed:
                self._scene.tracebacks.append(
                    f"`{self._verb}` ended in a traceback at {self._scene.seconds:.0f} s"
                )

    @property
    def is_running(self):
        return self.process.poll() is None

    def kill(self, chance):
        """By Ctrl-C, or by SIGKILL to it alone or to its group."""
        number, send = chance.choice(
            [(signal.SIGINT, os.killpg), (signal.SIGKILL, os.killpg), (signal.SIGKILL, os.kill)]
        )
        if self.is_running:
            self.was_killed = True
            with contextlib.suppress(ProcessLookupError):
                send(self.process.pid, number)
            self._scene.happened(f"`{self._verb}` killed", f"{number.name} by {send.__name__}")

    def finish(self):
        self.process.wait()
        for reader in self._readers:
            reader.join()
        self.process.stdin.close()
        return self.process.returncode
