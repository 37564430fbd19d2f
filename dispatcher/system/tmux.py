"""The one place that talks to tmux.

Most calls run the tmux client directly. They need its stdin, its environment or a time limit, which libtmux
does not offer, or sit on a path where importing libtmux would cost more than the work. Listing does too:
libtmux's fails in the C locale, and if any pane of the server is in a folder with a line break in its name.
"""

import contextlib
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from dispatcher.model.errors import BadInput
from dispatcher.system.screen import Screen

_ANSWER_S = 30
_WINDOW_ATTEMPTS = 3
_NOT_INSTALLED = "tmux is not installed; install it (3.2a or later) and run this again"
_NEW_SESSION_SIZE = ("-x", "160", "-y", "48")
# In a smaller window, an agent hides its composer or a part of its dialogs.
FEWEST_ROWS = 20
_FEWEST_COLUMNS = 60
# Free text comes last or has no tabs: tmux escapes them in names and commands.
_LISTED = (
    "socket_path",
    "pid",
    "pane_id",
    "pane_pid",
    "version",
    "session_id",
    "session_name",
    "window_id",
    "window_index",
    "pane_index",
    "pane_start_command",
    "window_name",
)
_FORMAT = "\t".join(f"#{{{name}}}" for name in _LISTED)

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
    """Return the absolute path of tmux."""
    found = shutil.which("tmux")
    if not found:
        raise BadInput(_NOT_INSTALLED)
    return os.path.abspath(found)


def _run(
    socket: str | None, *args: str, stdin: int | None = None, env: Mapping[str, str] | None = None
) -> str:
    """Run the tmux client, and return what it printed."""
    client = ["tmux", "-u"]
    if socket := socket or _surrounding_socket():
        client += ["-S", socket]
    try:
        # In a session of its own, a Ctrl-C meant for us cannot cut a paste short.
        result = subprocess.run(
            [*client, *args],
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
    _raise_if_failed(result)
    return result.stdout.decode(errors="replace")


def _raise_if_failed(result: subprocess.CompletedProcess[bytes]) -> None:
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


@dataclass
class Pane:
    """One pane of one server. Markers store these fields.

    Pane ids start again with each server, so a pane is known by its server and its process too.
    """

    socket: str
    server_pid: int
    id: str
    pid: int
    version: str

    def is_same_as(self, other: "Pane") -> bool:
        """Return whether both are one pane, by whatever path its server's socket is known."""
        return (self.server_pid, self.id, self.pid) == (other.server_pid, other.id, other.pid)

    def look(self, history: int = 0) -> Screen | None:
        """Return the pane's screen, or None if this very pane is no more.

        Rows of `history` come first, and the cursor ignores them.
        """
        facts = "#{pid} #{pane_pid} #{cursor_x} #{cursor_y} #{pane_title}"
        describe = ["display-message", "-t", self.id, "-p", facts]
        capture = ["capture-pane", "-t", self.id, "-p", "-e", "-S", str(-history)]
        try:
            output = _run(self.socket, *_chain(describe, capture))
        except TmuxError as error:
            if _means_pane_is_gone(error):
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
        buffer = f"dispatch-{os.urandom(8).hex()}"
        load = ["load-buffer", "-b", buffer, "-"]
        leave_copy_mode = ["copy-mode", "-t", self.id, "-q"]
        paste = ["paste-buffer", "-t", self.id, "-d", "-r", "-b", buffer]
        if version_numbers(self.version) >= [3, 7]:
            paste.append("-S")  # Or tmux would spell out control characters.
        # A file, not a pipe: if we are killed, tmux still reads all of it.
        with tempfile.TemporaryFile() as file:
            file.write(data.encode())
            file.seek(0)
            _run(self.socket, *_chain(load, leave_copy_mode, paste), stdin=file.fileno())

    def label(self, options: Mapping[str, str | None]) -> None:
        """Set, or for None unset, pane options. A pane that is gone needs none."""
        commands = []
        for name, value in options.items():
            setting = ["-u", name] if value is None else [name, value]
            commands.append(shlex.join(["set-option", "-p", "-t", self.id, *setting]))
        is_same_server = f"#{{==:#{{pid}},{self.server_pid}}}"
        with contextlib.suppress(BadInput):
            _run(self.socket, "if-shell", "-F", is_same_server, " ; ".join(commands))

    def make_room(self) -> bool:
        """Enlarge the window if a small client has shrunk it, and return whether that was done.

        A size that someone chose with `resize-window` stays.
        """
        facts = "#{window_width} #{window_height} #{window-size}"
        with contextlib.suppress(TmuxError, ValueError):  # The pane may be gone.
            columns, rows, sizing = _run(self.socket, "display-message", "-t", self.id, "-p", facts).split()
            is_small = int(columns) < _FEWEST_COLUMNS or int(rows) < FEWEST_ROWS
            if is_small and sizing != "manual":
                _run(self.socket, "resize-window", "-t", self.id, *_NEW_SESSION_SIZE)
                return True
        return False

    def kill(self) -> None:
        """Kill this very pane, and never a later one that has its id."""
        import libtmux  # Slow to import, and only a teardown needs it.

        if not self.look():
            return
        server = libtmux.Server(socket_path=self.socket)
        # It may have ended by itself since we looked.
        with contextlib.suppress(libtmux.exc.LibTmuxException):
            libtmux.Pane(server=server, pane_id=self.id).kill()

    def attach(self) -> None:
        """Take the user to this pane. From outside its server, this returns when they detach."""
        if self._is_on_surrounding_server():
            try:
                _run(self.socket, "switch-client", "-t", self.id)
            except TmuxError as error:
                message = "tmux has no terminal to switch; run this in a terminal of your own"
                raise TmuxError(message, output=error.output) from None
            return
        if not os.isatty(0):
            raise BadInput("attaching needs a terminal; run this in one, or over `ssh -t`. `peek` needs none")
        # Inside another server the client is nested, which tmux may refuse while $TMUX is set.
        env = {name: value for name, value in os.environ.items() if name != "TMUX"}
        client = [executable(), "-S", self.socket, "attach-session", "-t", self.id]
        _raise_if_failed(subprocess.run(client, env=env, stderr=subprocess.PIPE))

    def _is_on_surrounding_server(self) -> bool:
        surrounding = _surrounding_socket()
        return bool(surrounding) and os.path.realpath(surrounding) == os.path.realpath(self.socket)

    def attach_command(self) -> str:
        """Return the command that takes the user to this pane."""
        if self._is_on_surrounding_server():
            return f"tmux switch-client -t {self.id}"
        if os.path.realpath(_usual_socket()) == os.path.realpath(self.socket):
            return shlex.join(["tmux", "attach", "-t", self.id])
        return shlex.join(["tmux", "-S", self.socket, "attach", "-t", self.id])


def _chain(first: list[str], *others: list[str]) -> list[str]:
    """Return the arguments that run several tmux commands in one call."""
    words = list(first)
    for command in others:
        words += [";", *command]
    return words


def _means_pane_is_gone(error: TmuxError) -> bool:
    if isinstance(error, NoServer):
        return True
    return "can't find" in error.output or "no current" in error.output


def version_numbers(version: str) -> list[int]:
    """Return the numbers in a version, fit to compare: [3, 3] for `3.3a`."""
    return [int(number) for number in re.findall(r"\d+", version)]


@dataclass(frozen=True)
class Listed:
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
        """Each tmux target that names this pane, its window or its session."""
        windows = {self.window, self.window_id}
        for session in (self.session, self.session_id):
            for window in (self.window, self.window_index, self.window_id):
                windows.add(f"{session}:{window}")
        names = {self.pane.id, self.session, f"{self.session}:", self.session_id}
        for window in windows:
            names |= {window, f"{window}.{self.pane_index}", f"{window}.{self.pane.id}"}
        return names

    def __str__(self) -> str:
        return f"{self.pane.id} ({self.session}:{self.window}.{self.pane_index})"


def _listed(socket: str | None, *args: str, env: Mapping[str, str] | None = None) -> list[Listed]:
    """Run a command that prints panes in `_FORMAT`, and return them."""
    if socket:
        socket = os.path.abspath(socket)
    panes = []
    for line in _run(socket, *args, env=env).split("\n"):
        values = line.split("\t", len(_LISTED) - 1)
        if len(values) == len(_LISTED):
            panes.append(_read_listed(socket, dict(zip(_LISTED, values, strict=True))))
    return panes


def _read_listed(socket: str | None, facts: Mapping[str, str]) -> Listed:
    pane = Pane(
        # A server reports its socket as it was given, which may be relative to another folder.
        socket=socket or os.path.abspath(facts["socket_path"]),
        server_pid=int(facts["pid"]),
        id=facts["pane_id"],
        pid=int(facts["pane_pid"]),
        version=facts["version"],
    )
    return Listed(
        pane=pane,
        session_id=facts["session_id"],
        session=facts["session_name"],
        window_id=facts["window_id"],
        window_index=facts["window_index"],
        pane_index=facts["pane_index"],
        start_command=facts["pane_start_command"],
        window=facts["window_name"],
    )


def _surrounding_socket() -> str:
    """Return the socket of the server that we run inside, or nothing."""
    # $TMUX is "socket,pid,session", and the socket's path may hold commas too.
    return os.environ.get("TMUX", "").rsplit(",", 2)[0]


def _usual_socket() -> str:
    return os.path.join(os.environ.get("TMUX_TMPDIR") or "/tmp", f"tmux-{os.getuid()}", "default")


def socket_path(socket: str | None) -> str:
    """Return the socket to use: the one named, or that of the server around us, or tmux's usual one."""
    return os.path.abspath(socket or _surrounding_socket() or _usual_socket())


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
    new_session = ["new-session", "-E", "-s", session, *_NEW_SESSION_SIZE, *window]
    # In the same call, or `destroy-unattached` would end the session as soon as that returns.
    keep_session = ["set-option", "-t", f"={session}:", "destroy-unattached", "off"]
    in_new_session = _chain(new_session, keep_session)
    in_existing_session = ["new-window", "-t", f"={session}:", *window]
    for where in [in_existing_session, in_new_session] * _WINDOW_ATTEMPTS:
        try:
            if opened := _listed(socket, *where, env=env):
                opened[0].pane.make_room()
                return opened[0].pane
            cause = TmuxError("check that its socket's folder can be written")
        except TmuxError as error:
            cause = error  # Someone else may have just made the session, or closed its last window.
    raise TmuxError(
        f"tmux could not open a window in session {session!r}: {cause.summary}", output=cause.output
    )
