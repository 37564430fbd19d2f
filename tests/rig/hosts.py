"""A second machine: a world of its own, behind a real sshd on loopback, with throwaway keys."""

import contextlib
import getpass
import os
import shlex
import shutil
import socket
import subprocess
import sys

import psutil

from dispatcher.hosts.sending import STARTS
from rig.world import CHECKOUT, World, until

SSHD = shutil.which("sshd", path=os.pathsep.join([os.environ["PATH"], "/usr/sbin"]))


class FarHost:
    """`world` is the far side, and its `repo` the clone. Its agent talks to home's model."""

    def __init__(self, home, name="box", runtime="scripted", address="127.0.0.1", run_in=()):
        assert SSHD, "sshd is missing; scripts/test installs it"
        self.home, self.name, self.address, self.run_in = home, name, address, list(run_in)
        self.world = far = World(runtime=None)
        far.model.close()
        far.model = home.model
        far.agent = home.agent
        far.install(runtime)
        # Its history is unrelated to home's until something is pushed, and it has no settings of its own.
        shutil.rmtree(far.repo / ".dispatch")
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.folder = far.root / "sshd"
        self.sshd = None
        self._write_config()
        self._make_known_at_home()
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        self.world.kill_tmux()
        self.world.reboot()
        shutil.rmtree(self.world.root, ignore_errors=True)

    @property
    def entry(self):
        """Its entry under the config's `hosts`."""
        return {"ssh": self.name, "path": str(self.world.repo)}

    @property
    def mock_entry(self):
        """The same, for a host that does what `misbehave` says."""
        words = [sys.executable, str(CHECKOUT / "tests/rig/mock_host.py"), str(self.folder)]
        return self.entry | {"command": shlex.join(words)}

    def misbehave(self, verb, how):
        """Have the next request with this verb go wrong: see `rig/mock_host.py`."""
        self.world.write(self.folder / f"next-{verb}", how)

    def leftovers(self):
        """Return all that dispatches have left here, but for their history and saved work."""
        far = self.world
        refs = far.git("for-each-ref", "--format=%(refname)", "refs/heads", STARTS).split()
        refs.remove("refs/heads/main")
        return [*refs, *far.markers(), *far.panes(), *far.trees.glob("*"), *far.state.glob("guests/*")]

    def _write_config(self):
        far, folder = self.world, self.folder
        folder.mkdir()
        for key in ("host_key", "user_key"):
            far.sh(shutil.which("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", str(folder / key))
        # The session keeps what the client sent, so that a leak would show, and reads no profile of ours.
        variables = shlex.join(f"{name}={value}" for name, value in far.env.items())
        login = f'#!/bin/sh\ncd {far.home}\necho "$SSH_ORIGINAL_COMMAND" >> {folder}/commands\n'
        login += f'exec env {variables} /bin/sh -c "$SSH_ORIGINAL_COMMAND"\n'
        far.write(folder / "login", login).chmod(0o755)
        settings = {
            "ListenAddress": f"{self.address}:{self.port}",
            "HostKey": folder / "host_key",
            "AuthorizedKeysFile": folder / "user_key.pub",
            "PidFile": "none",
            "StrictModes": "no",
            "UsePAM": "no",
            "PasswordAuthentication": "no",
            "PermitUserRC": "no",
            "AcceptEnv": "*",
            "SetEnv": f"HOME={far.home}",
            "ForceCommand": folder / "login",
        }
        far.write(folder / "config", "".join(f"{key} {value}\n" for key, value in settings.items()))

    def _make_known_at_home(self):
        home, ssh = self.home, self.home.home / ".ssh"
        entry = {
            "HostName": self.address,
            "Port": self.port,
            "User": getpass.getuser(),
            "IdentityFile": self.folder / "user_key",
            "IdentitiesOnly": "yes",
            "IdentityAgent": "none",
            "UserKnownHostsFile": ssh / "known_hosts",
            "GlobalKnownHostsFile": os.devnull,
        }
        ssh.mkdir(exist_ok=True)
        with (ssh / "config").open("a") as config:
            config.write(
                f"Host {self.name}\n" + "".join(f"  {key} {value}\n" for key, value in entry.items())
            )
        with (ssh / "known_hosts").open("a") as known:
            known.write(f"[{self.address}]:{self.port} {(self.folder / 'host_key.pub').read_text()}")
        # ssh finds its config by the passwd entry, not by HOME.
        wrapper = f'#!/bin/sh\nexec {shutil.which("ssh")} -F {ssh}/config "$@"\n'
        home.write(home.bin / "ssh", wrapper).chmod(0o755)
        home.env["XDG_RUNTIME_DIR"] = str(home.root)

    def start(self):
        if os.getuid() == 0:
            os.makedirs("/run/sshd", exist_ok=True)  # Its package leaves that to the service manager.
        log = self.world.write(self.folder / "log", "")
        command = [*self.run_in, SSHD, "-D", "-f", self.folder / "config", "-E", log]
        self.sshd = subprocess.Popen(command, env={"PATH": os.environ["PATH"]}, stdin=subprocess.DEVNULL)
        until(lambda: "Server listening" in log.read_text(), explain=log.read_text)

    def cut(self):
        """Drop every connection. What they have started goes on."""
        for process in psutil.Process(self.sshd.pid).children(recursive=True):
            with contextlib.suppress(psutil.Error):
                if process.name().startswith("sshd"):
                    process.kill()

    def stop(self):
        if self.sshd.poll() is None:
            psutil.Process(self.sshd.pid).suspend()  # So that nobody connects meanwhile.
            self.cut()
            self.sshd.kill()
            self.sshd.wait()

    @property
    def commands(self):
        """Every command line that has been run here over ssh."""
        return (self.folder / "commands").read_text()

    @property
    def connections(self):
        return (self.folder / "log").read_text().count("Accepted publickey")
