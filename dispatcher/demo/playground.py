"""A throwaway repository and a private tmux server, which the caller's settings do not reach."""

import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import psutil

from dispatcher.model.errors import BadInput
from dispatcher.system.polling import poll

_CALLERS_OWN = ("GIT_", "TMUX", "LC_", "LANG", "PYTHONIOENCODING")
_GIT_CONFIG = "[user]\nname = Demo\nemail = demo@example.invalid\n"
# A socket's whole path is limited to about 100 bytes.
_LONGEST_TEMP_FOLDER = 50
_ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_EXIT_S = 10


class Playground(NamedTuple):
    root: Path

    @property
    def repo(self) -> Path:
        return self.root / "uploader"

    def run(self, *argv: str) -> tuple[int, str]:
        """The exit code, and stdout and stderr as a terminal would show them."""
        env = {name: value for name, value in os.environ.items() if not name.startswith(_CALLERS_OWN)}
        env |= dict.fromkeys(("TMUX_TMPDIR", "XDG_CONFIG_HOME"), str(self.root))
        env |= {"GIT_CONFIG_GLOBAL": str(self.root / "gitconfig"), "GIT_CONFIG_NOSYSTEM": "1"}
        done = subprocess.run(
            argv,
            cwd=self.repo,
            env=env | {"PYTHONUTF8": "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        return done.returncode, done.stdout.decode(errors="replace").rstrip()

    def lay_out(self) -> None:
        (self.root / "gitconfig").write_text(_GIT_CONFIG)
        (self.repo / "src").mkdir(parents=True)
        (self.repo / "src/upload.py").write_text("def upload(path):\n    raise NotImplementedError\n")
        for argv in (
            ("git", "init", "-q", "-b", "main"),
            ("git", "add", "."),
            ("git", "commit", "-qm", "Start"),
            # Started here, since `send` would have it read the caller's tmux.conf.
            ("tmux", "-f", os.devnull, "new-session", "-d", "-s", "demo", "cat", "-"),
        ):
            code, said = self.run(*argv)
            if code:
                raise BadInput(f"`{shlex.join(argv)}` failed ({said}); run `dispatch-ticket doctor`")

    def end_processes(self) -> bool:
        """Kill all that was started here, known by its environment; whether nothing was left to kill."""
        found = psutil.process_iter(["environ"])
        ours = [one for one in found if (one.info["environ"] or {}).get("TMUX_TMPDIR") == str(self.root)]
        for process in ours:
            with contextlib.suppress(psutil.Error):
                process.kill()
        return not ours


@contextlib.contextmanager
def playground() -> Iterator[Playground]:
    """Removed afterwards with every process in it, even on Ctrl-C or a closed terminal."""
    for program in ("git", "tmux"):
        if not shutil.which(program):
            raise BadInput(f"{program} is not installed; install it and run this again")
    temp = Path(tempfile.gettempdir()).resolve()
    short = temp if len(bytes(temp)) <= _LONGEST_TEMP_FOLDER else Path("/tmp").resolve()
    handlers = {number: signal.signal(number, signal.default_int_handler) for number in _ENDINGS}
    place = Playground(Path(tempfile.mkdtemp(prefix="dt-demo-", dir=short)))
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
