"""The lines of `doctor`'s report, and its judgement of the programs that any machine needs."""

import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import StrEnum

from dispatcher.model.errors import DispatchError
from dispatcher.runtimes.protocol import Runtime
from dispatcher.system import tmux

_ANSWER_S = 60
_OLDEST = {"tmux": "3.2", "git": "2.31"}


class Health(StrEnum):
    OK = "ok"
    NOTE = "note"
    FAULT = "fault"


@dataclass(frozen=True)
class Check:
    """One line of the report."""

    name: str
    health: Health
    detail: str
    fix: str = ""


@dataclass(frozen=True)
class Machine:
    """The programs that were found on a machine."""

    is_mac: bool
    has_ps: bool
    versions: Mapping[str, str | None]  # Of each program on its PATH; None if it prints none.


def this_machine(agents: Iterable[Runtime]) -> Machine:
    programs = list(filter(shutil.which, [*_OLDEST, *(agent.executable for agent in agents)]))
    # An agent CLI can take seconds to print its version, so they are asked side by side.
    with ThreadPoolExecutor() as pool:
        versions = dict(zip(programs, pool.map(_version, programs), strict=True))
    return Machine(sys.platform == "darwin", bool(shutil.which("ps")), versions)


def _version(program: str) -> str | None:
    """Return the version that a program prints, or None if it cannot be run."""
    option = "-V" if program == "tmux" else "--version"
    try:
        said = subprocess.run(
            [program, option], capture_output=True, stdin=subprocess.DEVNULL, timeout=_ANSWER_S
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    found = re.search(r"\d+(\.\d+)+\w*", said.stdout.decode(errors="replace"))
    return found[0] if found else None


def run_on(destination: str | None, command: str) -> str:
    """Return a command as it is typed here, to run at this ssh destination. `sudo` needs the terminal."""
    return shlex.join(["ssh", "-t", destination, command]) if destination else command


def tools(machine: Machine, destination: str | None = None) -> Iterator[Check]:
    installer = "brew install" if machine.is_mac else "sudo apt-get install"
    for name, oldest in _OLDEST.items():
        version = machine.versions.get(name)
        fix = run_on(destination, f"{installer} {name}")
        if not version:
            yield Check(name, Health.FAULT, "not installed", fix)
        elif tmux.version_numbers(version) < tmux.version_numbers(oldest):
            yield Check(name, Health.FAULT, f"{version} is older than {oldest}", fix)
        else:
            yield Check(name, Health.OK, version)
    if not machine.has_ps:
        yield Check("ps", Health.FAULT, "not installed", run_on(destination, f"{installer} procps"))


def agent(machine: Machine, runtime: Runtime, destination: str | None = None) -> Check:
    if runtime.executable not in machine.versions:
        return Check(runtime.name, Health.NOTE, "not installed", run_on(destination, runtime.install_command))
    tested = run_on(destination, f"{runtime.install_command}@{runtime.tested_version}")
    version = machine.versions[runtime.executable]
    if not version:
        return Check(runtime.name, Health.FAULT, f"`{runtime.executable} --version` fails", tested)
    if version != runtime.tested_version:
        detail = f"{version} differs from the tested {runtime.tested_version}"
        return Check(runtime.name, Health.NOTE, detail, f"if a receipt goes missing, {tested}")
    return Check(runtime.name, Health.OK, version)


def fault(name: str, error: DispatchError) -> Check:
    """Return an error as a fault. What follows its semicolon is the fix."""
    cause, _, next_step = " ".join(str(error).split()).partition("; ")
    return Check(
        name, Health.FAULT, cause, next_step or "correct that, then run `dispatch-ticket doctor` again"
    )
