"""The one place that talks to tmux.

Most calls run the tmux client directly: they need its stdin or environment, which libtmux does not offer,
or sit on a path where importing libtmux would cost more than the work.
"""

import os
import re
import shlex
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dispatcher.model.errors import BadInput
from dispatcher.system.screen import Screen

_ANSWER_S = 30
_WINDOW_ATTEMPTS = 3
_NOT_INSTALLED = "tmux is not installed; install it (3.2a or later) and run this again"
_NEW_SESSION_SIZE = ("-x", "160", "-y", "48")
# Free text comes last or has no tabs: tmux escapes them in names and commands.
_LISTED = (
    *("socket_path", "pid", "pane_id", "pane_pid", "version", "session_id", "session_name", "window_id"),
    *("window_index", "pane_index", "pane_start_command", "window_name"),
)

# All that a server which we start gets from us: enough for tmux, its config and a person's shell.
_SERVER_VARIABLES = (
    *("HOME", "USER", "LOGNAME", "SHELL", "ZDOTDIR", "PATH", "LD_LIBRARY_PATH", "TMPDIR", "TZ"),
    *("TMUX", "TMUX_TMPDIR", "TERM", "COLORTERM", "TERMINFO", "TERMINFO_DIRS", "EDITOR", "VISUAL"),
    *("LANG", "LANGUAGE", "LOCPATH", "LOCALE_ARCHIVE", "LC_ALL", "LC_COLLATE", "LC_CTYPE"),
    *("LC_MESSAGES", "LC_MONETARY", "LC_NUMERIC", "LC_TIME"),
    *("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR"),
    *("XDG_CONFIG_DIRS", "XDG_DATA_DIRS"),
)


class TmuxError(BadInput):
    """tmux failed; `output` holds its own words."""


class NoServer(TmuxError):
    """No server listens on the socket."""


def executable() -> str:
    import shutil

    if not (found := shutil.which("tmux")):
        raise BadInput(_NOT_INSTALLED)
    return os.path.abspath(found)


def _run(
    socket: str | None, *args: str, stdin: int | None = None, env: Mapping[str, str] | None = None
) -> str:
    try:
        # In a session of its own, a Ctrl-C meant for us cannot cut a paste short.
        result = subprocess.run(
            ["tmux", "-u", *(("-S", socket) if socket else ()), *args],
            stdin=subprocess.DEVNULL if stdin is None else stdin,
            capture_output=True,
            env=env,
            start_new_session=True,
            timeout=_ANSWER_S,
        )
    except FileNotFoundError:
        raise BadInput(_NOT_INSTALLED) from None
    except subprocess.TimeoutExpired:
        raise TmuxError(
            f"tmux did not answer in {_ANSWER_S} s; check that its server is not stopped"
        ) from None
    said = result.stderr.decode(errors="replace").strip()
    if "Operation not permitted" in said:
        raise TmuxError(
            "tmux is blocked here, as inside an agent's sandbox. Run this outside the sandbox, "
            "or have a person allow it; for Codex: `--sandbox danger-full-access`",
            output=said,
        )
    if re.match(r"no server running|error connecting to|server exited|lost server", said):
        raise NoServer("no tmux server; start one, name it with --socket, or leave out --pane", output=said)
    if result.returncode:
        raise TmuxError("tmux failed", output=said)
    return result.stdout.decode(errors="replace")


@dataclass
class Pane:
    """Pane ids start again with each server, so a pane is known by its server and process too."""

    socket: str
    server_pid: int
    id: str
    pid: int
    version: str

    def is_same_as(self, other: "Pane") -> bool:
        """Whether both are one pane, by whatever path its server's socket is known."""
        return (self.server_pid, self.id, self.pid) == (other.server_pid, other.id, other.pid)

    def look(self, history: int = 0) -> Screen | None:
        """None if this very pane is no more. Rows of `history` come first, and the cursor ignores them."""
        facts = "#{pid} #{pane_pid} #{cursor_x} #{cursor_y} #{pane_title}"
        try:
            output = self._each(
                ["display-message", "-p", facts], ["capture-pane", "-p", "-e", "-S", str(-history)]
            )
        except TmuxError as error:
            if isinstance(error, NoServer) or "can't find" in error.output or "no current" in error.output:
                return None
            raise
        first, _, styled = output.removesuffix("\n").partition("\n")
        server_pid, pid, x, y, title = first.split(" ", 4)
        if (server_pid, pid) != (str(self.server_pid), str(self.pid)):
            return None
        return Screen(styled, int(x), int(y), title)

    def write(self, data: str) -> None:
        """Give the pane's program exactly these characters, in one piece.

        A buffer, unlike `send-keys`, has no size limit and never reaches synchronised panes.
        """
        import tempfile

        buffer = f"dispatch-{os.urandom(8).hex()}"
        # From 3.7, tmux spells out control characters unless told not to.
        raw = ["-S"] if [*map(int, re.findall(r"\d+", self.version)[:2])] >= [3, 7] else []
        # A file, not a pipe: if we are killed, tmux still reads all of it.
        with tempfile.TemporaryFile() as file:
            file.write(data.encode())
            file.seek(0)
            self._each(
                ["copy-mode", "-q"],
                ["paste-buffer", "-d", "-r", *raw, "-b", buffer],
                first=["load-buffer", "-b", buffer, "-", ";"],
                stdin=file.fileno(),
            )

    def label(self, options: Mapping[str, str | None]) -> None:
        """Set, or for None unset, pane options. A pane that is gone needs none."""
        commands = [
            shlex.join(
                ["set-option", "-p", "-t", self.id, *(["-u", name] if value is None else [name, value])]
            )
            for name, value in options.items()
        ]
        try:
            _run(self.socket, "if-shell", "-F", f"#{{==:#{{pid}},{self.server_pid}}}", " ; ".join(commands))
        except BadInput:
            return

    def kill(self) -> None:
        import libtmux

        if self.look():
            libtmux.Server(socket_path=self.socket).cmd("kill-pane", target=self.id)

    def attach_command(self) -> str:
        if os.environ.get("TMUX", "").rsplit(",", 2)[0] == self.socket:
            return f"tmux switch-client -t {self.id}"
        usual = _usual_socket()
        is_usual = usual == self.socket or os.path.realpath(usual) == os.path.realpath(self.socket)
        socket = [] if is_usual else ["-S", self.socket]
        return shlex.join(["tmux", *socket, "attach", "-t", self.id])

    def _each(self, *commands: list[str], first: Sequence[str] = (), stdin: int | None = None) -> str:
        words = [word for name, *rest in commands for word in (";", name, "-t", self.id, *rest)]
        return _run(self.socket, *first, *words[1:], stdin=stdin)


class Listed(NamedTuple):
    """A pane, with the names that a user may call it by."""

    pane: Pane
    session_id: str
    session: str
    window_id: str
    window_index: str
    pane_index: str
    start_command: str
    window: str

    @property
    def names(self) -> set[str]:
        windows = {self.window, self.window_id}
        for session in (self.session, self.session_id):
            windows |= {f"{session}:{window}" for window in (self.window, self.window_index, self.window_id)}
        panes = {f"{window}.{pane}" for window in windows for pane in (self.pane_index, self.pane.id)}
        return {self.pane.id, self.session, f"{self.session}:", self.session_id, *windows, *panes}

    def __str__(self) -> str:
        return f"{self.pane.id} ({self.session}:{self.window}.{self.pane_index})"


_FORMAT = "\t".join(f"#{{{name}}}" for name in _LISTED)


def _listed(socket: str | None, *args: str, env: Mapping[str, str] | None = None) -> list[Listed]:
    output = _run(socket and os.path.abspath(socket), *args, env=env)
    rows = (line.split("\t", len(_LISTED) - 1) for line in output.split("\n"))
    # A server reports its socket as it was given, which may be relative to another folder.
    return [
        Listed(Pane(os.path.abspath(socket or row[0]), int(row[1]), row[2], int(row[3]), row[4]), *row[5:])
        for row in rows
        if len(row) == len(_LISTED)
    ]


def _usual_socket() -> str:
    return os.path.join(os.environ.get("TMUX_TMPDIR") or "/tmp", f"tmux-{os.getuid()}", "default")


def socket_path(socket: str | None) -> str:
    """Where tmux will look for its server."""
    return os.path.abspath(socket or os.environ.get("TMUX", "").partition(",")[0] or _usual_socket())


def list_panes(socket: str | None) -> list[Listed]:
    return _listed(socket, "list-panes", "-a", "-F", _FORMAT)


def open_window(socket: str | None, session: str, name: str, command: Sequence[str]) -> Pane:
    """Open a window that takes nobody's focus, and a server if there is none."""
    env = {variable: os.environ[variable] for variable in _SERVER_VARIABLES if variable in os.environ}
    # tmux would expand, replace or escape the rest, and the name could not be found again.
    session = re.sub(r"[^\w @+/-]", "_", session)
    if socket and not os.path.isdir(os.path.dirname(os.path.abspath(socket))):
        raise BadInput(f"the folder of the socket {socket} does not exist; make it, or name another socket")
    window = ["-d", "-n", name, "-P", "-F", _FORMAT, *command]
    # With -E, `update-environment` copies nothing of ours into the session.
    ways = ["new-window", "-t", f"={session}:"], ["new-session", "-E", "-s", session, *_NEW_SESSION_SIZE]
    for where in ways * _WINDOW_ATTEMPTS:
        try:
            if opened := _listed(socket, *where, *window, env=env):
                return opened[0].pane
            cause = TmuxError("check that its socket's folder can be written")
        except TmuxError as error:
            cause = error  # Someone else may have just made the session, or closed its last window.
    raise TmuxError(
        f"tmux could not open a window in session {session!r}: {cause.summary}", output=cause.output
    )
