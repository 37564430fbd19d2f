"""`doctor`: the set-up, checked. It changes nothing."""

import shutil
from collections import defaultdict
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from dispatcher.lifecycle import health
from dispatcher.lifecycle.choice import choose
from dispatcher.lifecycle.context import open_context
from dispatcher.lifecycle.health import Check, Health
from dispatcher.model.errors import DispatchError
from dispatcher.model.hosts import LOCAL_HOST
from dispatcher.project import Project
from dispatcher.project.roles import Role
from dispatcher.runtimes import registry
from dispatcher.store import audit, markers
from dispatcher.store.folders import state_dir
from dispatcher.system import tmux
from dispatcher.workspace import kept

_HOSTS_AT_ONCE = 32
_MUCH_KEPT = 500_000_000  # Bytes.


def examine(socket: str | None) -> list[Check]:
    """Check the tools, each agent CLI, the project and its hosts."""
    agents = [runtime for runtime in registry.RUNTIMES if runtime.install_command]
    with ThreadPoolExecutor() as pool:
        looking = pool.submit(health.this_machine, agents)
        project = list(_project())
        machine = looking.result()
    programs = [health.agent(machine, runtime) for runtime in agents]
    return [*health.tools(machine), *_server(socket), *programs, *project]


def _server(socket: str | None) -> Iterator[Check]:
    if not shutil.which("tmux"):
        return
    try:
        yield Check("tmux server", Health.OK, f"{len(tmux.list_panes(socket))} panes")
    except tmux.NoServer:
        yield Check("tmux server", Health.OK, "none is running; `send` starts one")
    except DispatchError as error:
        yield health.fault("tmux server", error)


def _project() -> Iterator[Check]:
    try:
        project = Project.load()
        roles = dict(project.roles)
    except DispatchError as error:
        yield health.fault("config", error)
        return
    yield Check("config", Health.OK, f"roles: {', '.join(sorted(roles))}")
    yield from _roles(roles)
    yield _state(project)
    yield from _saved_work(project)
    yield from _hosts(project, roles)


def _hosts(project: Project, roles: Mapping[str, Role]) -> Iterator[Check]:
    hosts = [host for host in project.config.hosts.values() if host.name != LOCAL_HOST]
    if not hosts:
        return
    from dispatcher.hosts import examining  # Most projects have no host, and are quicker without it.

    with ThreadPoolExecutor(_HOSTS_AT_ONCE) as pool:
        for checks in pool.map(lambda host: examining.examine(project.repo, host, roles), hosts):
            yield from checks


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
        return [health.fault("roles", error)]
    return [Check("roles", Health.NOTE, warning) for warning in warnings]


def _saved_work(project: Project) -> Iterator[Check]:
    try:
        size = sum(item.size for item in kept.everything(project.repo))
    except DispatchError as error:
        yield health.fault("saved work", error)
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
        return health.fault("state", error)
    if fault := audit.verify(project.repo).fault:
        return Check(
            "state", Health.FAULT, f"the audit log has been altered: {fault}", "compare it with a backup"
        )
    return Check("state", Health.OK, f"{len(live)} live, in {state_dir(project.repo)}")
