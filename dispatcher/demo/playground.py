"""A throwaway repository and a private tmux server, which the caller's settings do not reach."""

import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil

from dispatcher.demo.exercise import PROJECT
from dispatcher.demo.work import PLAYGROUND_VARIABLE, write_files
from dispatcher.model.errors import BadInput
from dispatcher.system.polling import poll

_CALLERS_OWN = ("GIT_", "TMUX", "LC_", "LANG", "PYTHONIOENCODING", "PYTHONSAFEPATH")
_GIT_CONFIG = "[user]\nname = Demo\nemail = demo@example.invalid\n"
# A socket's whole path is limited to about 100 bytes.
_LONGEST_TEMP_FOLDER = 50
_ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_EXIT_S = 10


@dataclass(frozen=True)
class Playground:
    root: Path

    @property
    def repo(self) -> Path:
        return self.root / "uploader"

    def run(self, *argv: str) -> subprocess.CompletedProcess[str]:
        """Run a command in the repository. The result's `stdout` holds stderr too, as a terminal would."""
        return subprocess.run(
            argv,
            cwd=self.repo,
            env=self._environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )

    def _environment(self) -> dict[str, str]:
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(_CALLERS_OWN)}
        return inherited | {
            PLAYGROUND_VARIABLE: str(self.root),
            "TMUX_TMPDIR": str(self.root),
            "XDG_CONFIG_HOME": str(self.root),
            "GIT_CONFIG_GLOBAL": str(self.root / "gitconfig"),
            "GIT_CONFIG_NOSYSTEM": "1",
            "PYTHONUTF8": "1",
        }

    def lay_out(self) -> None:
        """Make the repository, and start the tmux server."""
        (self.root / "gitconfig").write_text(_GIT_CONFIG)
        write_files(self.repo, PROJECT)
        for argv in (
            ("git", "init", "-q", "-b", "main"),
            ("git", "add", "."),
            ("git", "commit", "-qm", "Start"),
            # Started here, since `send` would have it read the caller's tmux.conf.
            ("tmux", "-f", os.devnull, "new-session", "-d", "-s", "demo", "cat", "-"),
        ):
            done = self.run(*argv)
            if done.returncode:
                said = done.stdout.rstrip()
                raise BadInput(f"`{shlex.join(argv)}` failed ({said}); run `dispatch-ticket doctor`")

    def end_processes(self) -> bool:
        """Kill all that was started here, and return whether nothing was left to kill."""
        none_left = True
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if process.environ().get("TMUX_TMPDIR") == str(self.root):
                    none_left = False
                    process.kill()
        return none_left


def _short_temp_folder() -> Path:
    folder = Path(tempfile.gettempdir()).resolve()
    if len(bytes(folder)) > _LONGEST_TEMP_FOLDER:
        return Path("/tmp").resolve()
    return folder


@contextlib.contextmanager
def playground() -> Iterator[Playground]:
    """Give a playground, and then remove it with all its processes, even on Ctrl-C or a closed terminal."""
    for program in ("git", "tmux"):
        if not shutil.which(program):
            raise BadInput(f"{program} is not installed; install it and run this again")
    handlers = {number: signal.signal(number, signal.default_int_handler) for number in _ENDINGS}
    place = Playground(Path(tempfile.mkdtemp(prefix="dt-demo-", dir=_short_temp_folder())))
    try:
        place.lay_out()
        yield place
    finally:
        for number in _ENDINGS:
            signal.signal(number, signal.SIG_IGN)
        poll(place.end_processes, _EXIT_S)
        shutil.rmtree(place.root, ignore_errors=True)
        for number, handler in handlers.items():
            signal.signal(number, handler)
