"""One multiplexed OpenSSH connection to each host, and the one place that runs `ssh`.

The connection is made with the user's environment, which their config may need. It opens no session, so it
sends none of that. Sessions go through it with an empty one, so no `SendEnv` finds anything to send.
"""

import contextlib
import os
import shlex
import shutil
import socket
import stat
import subprocess
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from dispatcher.model.errors import BadInput, Unreachable
from dispatcher.model.hosts import Host
from dispatcher.system.files import first_free

_CONNECT_S = 10
# These win over the user's config. Their keys, host key checks and proxies stand.
_ALWAYS = {
    "BatchMode": "yes",
    "ForwardAgent": "no",
    "ForwardX11": "no",
    "GSSAPIDelegateCredentials": "no",
    "ClearAllForwardings": "yes",
    "RemoteCommand": "none",
}
_FOR_THE_CONNECTION = {
    "ControlMaster": "auto",
    "ControlPersist": "120",
    "ConnectTimeout": str(_CONNECT_S),
    # A link that has gone silent is given up after about ten seconds.
    "ServerAliveInterval": "3",
    "ServerAliveCountMax": "2",
}
# Without the connection, a session fails, and makes none of its own.
_FOR_A_SESSION = {"ControlMaster": "no", "ProxyCommand": "false"}
_MOST_SESSIONS = 8  # An sshd allows ten on one connection, by default.
# Where pipx and uv put commands. A shell that `ssh` starts for one command seldom has it on its PATH.
_USUAL_COMMAND = 'env PATH="$PATH:$HOME/.local/bin" dispatch-ticket'


@contextlib.contextmanager
def session(host: Host) -> Iterator[list[str]]:
    """Give the command that runs its one further argument on the host. Raises `Unreachable`."""
    control = _connect(host)
    places = [control.with_suffix(f".{number}") for number in range(_MOST_SESSIONS)]
    with first_free(places, meanwhile=lambda: None):
        yield _through(control, host, "-T")


def run_in_terminal(host: Host, *arguments: str) -> int:
    """Run our tool in the host's clone, on the user's terminal, and return its exit code."""
    command = f"{tool(host)} -C {quoted_path(host.path)} {shlex.join(arguments)}"
    return subprocess.run([*_through(_connect(host), host, "-t"), command]).returncode


def tool(host: Host) -> str:
    return host.command or _USUAL_COMMAND


def quoted_path(path: str) -> str:
    """Return a path as a word for the host's shell, which then expands only a leading `~/`."""
    return f"~/{shlex.quote(path[2:])}" if path.startswith("~/") else shlex.quote(path)


def _through(control: Path, host: Host, terminal: str) -> list[str]:
    kept = [f"{name}={os.environ[name]}" for name in ("PATH", "HOME", "TERM") if name in os.environ]
    return ["env", "-i", *kept, *_ssh(control, _FOR_A_SESSION), terminal, "--", host.ssh]


def _ssh(control: Path, settings: dict[str, str]) -> list[str]:
    words = ["ssh", "-S", str(control).replace("%", "%%")]
    for name, value in (_ALWAYS | settings).items():
        words += ["-o", f"{name}={value}"]
    return words


def _connect(host: Host) -> Path:
    """Return the control socket of the host's connection, which is made if there is none."""
    if not shutil.which("ssh"):
        raise BadInput("a host needs `ssh`; install OpenSSH's client")
    whose = ascii((host.ssh, os.environ.get("HOME")))
    control = _socket_folder() / f"{zlib.crc32(whose.encode()):08x}"
    if not _is_listening(control):
        with first_free([control.with_suffix(".lock")], meanwhile=lambda: None):
            if not _is_listening(control):
                _open(control, host)
    return control


def _open(control: Path, host: Host) -> None:
    # A file, since the connection stays behind and would hold a pipe open.
    with tempfile.TemporaryFile() as said:
        ended = subprocess.run(
            [*_ssh(control, _FOR_THE_CONNECTION), "-f", "-N", "--", host.ssh],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=said,
            cwd="/",
            env=os.environ | {"SSH_ASKPASS_REQUIRE": "never"},
            start_new_session=True,  # With no terminal, not even a proxy can prompt.
        )
        said.seek(0)
        output = " ".join(said.read(2000).decode(errors="replace").split())
    if ended.returncode:
        next_step = f"see that `ssh {shlex.quote(host.ssh)} true` works with no prompt"
        raise Unreachable(f"{host.name} cannot be reached; {next_step}", output=output)


def _is_listening(control: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(control)) == 0


def _socket_folder() -> Path:
    """Return a folder that only we can enter. A socket's path has to be short, so it is not in the state."""
    folder = Path(os.environ.get("XDG_RUNTIME_DIR") or "/tmp") / f"dispatch-ticket-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    facts = folder.lstat()
    if not stat.S_ISDIR(facts.st_mode) or facts.st_uid != os.getuid() or facts.st_mode & 0o077:
        raise BadInput(f"{folder} is not a folder of yours alone; remove it, or set XDG_RUNTIME_DIR")
    return folder
