"""`doctor`: the set-up, checked. It changes nothing."""

import re
import shutil
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from enum import StrEnum

from dispatcher.lifecycle.choice import choose
from dispatcher.lifecycle.context import open_context
from dispatcher.model.errors import DispatchError
from dispatcher.project import Project
from dispatcher.project.roles import Role
from dispatcher.runtimes import registry
from dispatcher.runtimes.protocol import Runtime
from dispatcher.store import audit, markers
from dispatcher.store.folders import state_dir
from dispatcher.system import tmux
from dispatcher.workspace import kept

_ANSWER_S = 60
_MUCH_KEPT = 500_000_000  # Bytes.
_INSTALL = "brew install" if sys.platform == "darwin" else "sudo apt-get install"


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


def examine(socket: str | None) -> list[Check]:
    """Check the tools, each agent CLI and the project."""
    agents = [runtime for runtime in registry.RUNTIMES if runtime.install_command]
    with ThreadPoolExecutor() as pool:
        # An agent CLI can take seconds to print its version, so they are asked side by side.
        programs = pool.map(_agent, agents)
        tools = [_tool("tmux", "-V", "3.2"), _tool("git", "--version", "2.31"), *_ps(), *_server(socket)]
        return [*tools, *programs, *_project()]


def _version(program: str, option: str) -> str | None:
    """Return the version that a program prints, or None if it cannot be run."""
    try:
        said = subprocess.run(
            [program, option], capture_output=True, stdin=subprocess.DEVNULL, timeout=_ANSWER_S
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    found = re.search(r"\d+(\.\d+)+\w*", said.stdout.decode(errors="replace"))
    return found[0] if found else None


def _tool(name: str, option: str, oldest: str) -> Check:
    version = _version(name, option)
    if not version:
        return Check(name, Health.FAULT, "not installed", f"{_INSTALL} {name}")
    if tmux.version_numbers(version) < tmux.version_numbers(oldest):
        return Check(name, Health.FAULT, f"{version} is older than {oldest}", f"{_INSTALL} {name}")
    return Check(name, Health.OK, version)


def _ps() -> Iterator[Check]:
    if not shutil.which("ps"):
        yield Check("ps", Health.FAULT, "not installed", f"{_INSTALL} procps")


def _server(socket: str | None) -> Iterator[Check]:
    if not shutil.which("tmux"):
        return
    try:
        yield Check("tmux server", Health.OK, f"{len(tmux.list_panes(socket))} panes")
    except tmux.NoServer:
        yield Check("tmux server", Health.OK, "none is running; `send` starts one")
    except DispatchError as error:
        yield _fault("tmux server", error)


def _fault(name: str, error: DispatchError) -> Check:
    """Return an error as a fault. What follows its semicolon is the fix."""
    cause, _, next_step = " ".join(str(error).split()).partition("; ")
    return Check(
        name, Health.FAULT, cause, next_step or "correct that, then run `dispatch-ticket doctor` again"
    )


def _agent(runtime: Runtime) -> Check:
    if not shutil.which(runtime.executable):
        return Check(runtime.name, Health.NOTE, "not installed", runtime.install_command)
    tested = f"{runtime.install_command}@{runtime.tested_version}"
    version = _version(runtime.executable, "--version")
    if not version:
        return Check(runtime.name, Health.FAULT, f"`{runtime.executable} --version` fails", tested)
    if version != runtime.tested_version:
        detail = f"{version} differs from the tested {runtime.tested_version}"
        return Check(runtime.name, Health.NOTE, detail, f"if a receipt goes missing, {tested}")
    return Check(runtime.name, Health.OK, version)


def _project() -> Iterator[Check]:
    try:
        project = Project.load()
        roles = dict(project.roles)
    except DispatchError as error:
        yield _fault("config", error)
        return
    yield Check("config", Health.OK, f"roles: {', '.join(sorted(roles))}")
    yield from _roles(roles)
    yield _state(project)
    yield from _saved_work(project)


def _roles(roles: Mapping[str, Role]) -> Iterator[Check]:
    """Yield each problem once, with the names of all the roles that have it."""
    names_by_problem = defaultdict(list)
    for name, role in sorted(roles.items()):
        for problem in _problems_of(role):
            names_by_problem[problem].append(name)
    for problem, names in names_by_problem.items():
        yield replace(problem, detail=f"{', '.join(names)}: {problem.detail}")


def _problems_of(role: Role) -> list[Check]:
    try:
        warnings = choose(role, None).warnings
    except DispatchError as error:
        return [_fault("roles", error)]
    return [Check("roles", Health.NOTE, warning) for warning in warnings]


def _saved_work(project: Project) -> Iterator[Check]:
    try:
        size = sum(item.size for item in kept.everything(project.repo))
    except DispatchError as error:
        yield _fault("saved work", error)
        return
    if size >= _MUCH_KEPT:
        fix = "`dispatch-ticket prune` lists it, and deletes it with --yes"
        yield Check("saved work", Health.NOTE, f"{kept.size_text(size)} is kept from closed dispatches", fix)


def _state(project: Project) -> Check:
    try:
        with open_context(project.repo) as context:
            context.check_writable()
            live = markers.live(project.repo)
            context.ledger.check()
    except DispatchError as error:
        return _fault("state", error)
    if fault := audit.verify(project.repo).fault:
        return Check(
            "state", Health.FAULT, f"the audit log has been altered: {fault}", "compare it with a backup"
        )
    return Check("state", Health.OK, f"{len(live)} live, in {state_dir(project.repo)}")
