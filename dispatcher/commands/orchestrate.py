"""`orchestrate`: the user's own agent in this terminal, with our skill and the guard."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from dispatcher.hooks import guard
from dispatcher.lifecycle.choice import choose
from dispatcher.lifecycle.guard_config import write_guard_config
from dispatcher.lifecycle.project_config import own_config
from dispatcher.runtimes.values import Orchestration
from dispatcher.system import bundle
from dispatcher.system.git import Repo

_SKILL = bundle.SKILLS / "skills/dispatch-ticket/SKILL.md"
# The terminal sends these to the agent too, which decides what they mean.
_FROM_KEYS = (signal.SIGINT, signal.SIGQUIT)
_PASSED_ON = (signal.SIGTERM, signal.SIGHUP)
_KILLED_BY_SIGNAL = 128  # A shell adds the signal's number to this.


def orchestrate(args: Sequence[str] = (), runtime: str | None = None) -> int:
    """Run an agent with `args` until it ends, and return its exit code."""
    repo = Repo.discover()
    config = own_config(repo)
    choice = choose(role=None, asked=runtime)
    with tempfile.TemporaryDirectory(prefix="dispatch-ticket-orchestrator-") as name:
        folder = Path(name)
        write_guard_config(folder, repo, choice.runtime, config.guard_allow if config else ())
        orchestration = Orchestration(folder, guard.command(name), _write_skill(folder), args)
        command = choice.runtime.launcher.orchestrator(orchestration)
        return _run_in_terminal([choice.executable, *command.args], {**os.environ, **command.env})


def _write_skill(folder: Path) -> Path:
    """Write the skill without its front matter, and return the file."""
    _, _front_matter, body = _SKILL.read_text("utf-8").split("---", 2)
    file = folder / "skill.md"
    file.write_text(body.lstrip(), "utf-8")
    return file


def _run_in_terminal(argv: Sequence[str], variables: Mapping[str, str]) -> int:
    """Run a program, and outlast it, so that its files can be removed."""
    agent = subprocess.Popen(argv, env=variables)
    earlier = {}
    for number in _FROM_KEYS:
        earlier[number] = signal.signal(number, signal.SIG_IGN)
    for number in _PASSED_ON:
        earlier[number] = signal.signal(number, lambda received, _frame: agent.send_signal(received))
    try:
        exit_code = agent.wait()
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
    return exit_code if exit_code >= 0 else _KILLED_BY_SIGNAL - exit_code
