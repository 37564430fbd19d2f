"""Hosts at the end of slow links that can be cut. It needs Linux, iproute2 and root.

Home's `ssh` runs in one network namespace and each sshd in another, joined by a veth pair. So the machine's
own network is not touched. The namespaces have no names, and end with the processes that are in them.
"""

import contextlib
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from rig.hosts import FarHost

IP = shutil.which("ip", path=os.pathsep.join([os.environ["PATH"], "/usr/sbin", "/sbin"]))
RELAY = Path(__file__).with_name("slow_link.py")


def entering(pid):
    """Return the words that run a command in the network namespace of this process."""
    return [shutil.which("nsenter"), f"--net=/proc/{pid}/ns/net"]


@contextlib.contextmanager
def running(*argv):
    """Give a process that prints a line when it is ready, and ends when its stdin does."""
    with subprocess.Popen([*map(str, argv)], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline(), f"{argv} failed; network namespaces need Linux and root"
        yield process


class Namespace:
    def __init__(self, stack):
        assert IP, "`ip` is missing; install iproute2"
        self.pid = stack.enter_context(running("unshare", "--net", "sh", "-c", "echo; exec cat")).pid
        self.run_in = entering(self.pid)
        self.ip("link set lo up")

    def ip(self, words):
        subprocess.run([*self.run_in, IP, *words.split()], check=True)


class Network(contextlib.ExitStack):
    """The links from one world to its hosts. Leaving it removes the hosts too."""

    def __init__(self, home, round_trip_s=0.05):
        super().__init__()
        self.home = home
        self.round_trip_s = round_trip_s
        self.near = Namespace(self)
        self.hosts = []

    def add_host(self, name, runtime="scripted"):
        number = len(self.hosts) + 1
        near, far = self.near, Namespace(self)
        near.ip(f"link add name link{number} type veth peer name uplink netns {far.pid}")
        for side, link, last in ((near, f"link{number}", 1), (far, "uplink", 2)):
            side.ip(f"address add 10.0.{number}.{last}/24 dev {link}")
            side.ip(f"link set {link} up")
        host = self.enter_context(LinkedHost(self, far, name, runtime, f"10.0.{number}.2"))
        relay = (sys.executable, "-P", RELAY, host.address, host.port, self.round_trip_s / 2)
        self.enter_context(running(*far.run_in, *relay))
        self.hosts.append(host)
        return host


class LinkedHost(FarHost):
    def __init__(self, network, namespace, name, runtime, address):
        self.network = network
        self.namespace = namespace
        super().__init__(network.home, name, runtime, address, namespace.run_in)

    def partition(self):
        """Lose every packet. Neither end's connection is told."""
        self.namespace.ip("link set uplink down")

    def heal(self):
        self.namespace.ip("link set uplink up")

    def _write_config(self):
        super()._write_config()
        # The relay has the link's address.
        config = self.folder / "config"
        config.write_text(config.read_text().replace(f"{self.address}:", "127.0.0.1:"))
        # A session comes back to our namespace, where the stub model listens.
        _exec_through(self.folder / "login", entering(os.getpid()))

    def _make_known_at_home(self):
        super()._make_known_at_home()
        _exec_through(self.home.bin / "ssh", self.network.near.run_in)


def _exec_through(script, words):
    script.write_text(script.read_text().replace("\nexec ", f"\nexec {shlex.join(words)} "))
