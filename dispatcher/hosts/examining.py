"""`doctor`'s checks of one host. The host only tells facts, and each fix is made up here.

The question is no `Request`, since it needs an answer from a host with no clone, or with another version.
"""

import json
import shlex
import subprocess
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path
from urllib.parse import unquote, urlparse

from dispatcher.hosts import ssh
from dispatcher.hosts.messages import VERSION
from dispatcher.lifecycle import health
from dispatcher.lifecycle.health import Check, Health, Machine
from dispatcher.model.errors import DispatchError, Unreachable
from dispatcher.model.hosts import Host
from dispatcher.project.roles import Role
from dispatcher.runtimes import registry
from dispatcher.runtimes.protocol import Runtime
from dispatcher.store import codec
from dispatcher.system.git import Repo, git_maybe

ANSWER_PREFIX = "dispatch-ticket has "  # A login may print other lines.
_ANSWER_S = 90
_SSH_FAILED = 255
# It takes an archive of our source on stdin, and needs only Python there.
_INSTALL = (
    "v=~/.local/share/dispatch-ticket && python3 -m venv $v && cat > $v/source.tar.gz"
    " && $v/bin/pip install -q $v/source.tar.gz"
    " && mkdir -p ~/.local/bin && ln -sf $v/bin/dispatch-ticket ~/.local/bin/"
)


@dataclass
class Question:
    path: str
    runtimes: list[str]


@dataclass
class Answer:
    version: str
    machine: Machine
    has_clone: bool = False
    identity: str | None = None  # Whom git names as a commit's author there.


def examine(repo: Repo, host: Host, roles: Mapping[str, Role]) -> list[Check]:
    return [replace(check, name=f"{host.name}: {check.name}") for check in _checks(repo, host, roles)]


def _checks(repo: Repo, host: Host, roles: Mapping[str, Role]) -> Iterator[Check]:
    runtimes = {runtime.name for role in roles.values() for runtime in _runtimes_of(role)}
    try:
        ended = _ask(host, Question(host.path, sorted(runtimes)))
    except DispatchError as error:
        failed = health.fault("connection", Unreachable(error.summary))
        yield replace(failed, detail=error.output or failed.detail)
        return
    yield Check("connection", Health.OK, host.ssh)
    answer = _answer_in(ended.stdout)
    if not answer:
        said = " ".join(ended.stderr.decode(errors="replace").split())[-200:]
        detail = f"not installed, or too old ({said or 'it gave no answer'})"
        yield Check("dispatch-ticket", Health.FAULT, detail, _how_to_install(host))
        return
    if answer.version == VERSION:
        yield Check("dispatch-ticket", Health.OK, VERSION)
    else:
        detail = f"{answer.version} differs from this machine's {VERSION}"
        yield Check("dispatch-ticket", Health.FAULT, detail, _how_to_install(host))
    yield from health.tools(answer.machine, host.ssh)
    if answer.machine.versions.get("git"):
        yield _clone(host, answer)
        yield _identity(repo, host, answer)
    yield from _agents(host, answer.machine, roles)


def _ask(host: Host, question: Question) -> subprocess.CompletedProcess[bytes]:
    next_step = f"see that `ssh {shlex.quote(host.ssh)} true` works with no prompt"
    with ssh.session(host) as command:
        try:
            ended = subprocess.run(
                [*command, f"{ssh.tool(host)} guest examine"],
                input=f"{codec.encode(question)}\n".encode(),
                capture_output=True,
                timeout=_ANSWER_S,
            )
        except subprocess.TimeoutExpired:
            raise Unreachable(f"it gave no answer in {_ANSWER_S} s; {next_step}") from None
    if ended.returncode == _SSH_FAILED:
        raise Unreachable(f"the connection was lost; {next_step}")
    return ended


def _answer_in(printed: bytes) -> Answer | None:
    rest = printed.rpartition(f"\n{ANSWER_PREFIX}".encode())[2]
    try:
        return codec.decode(rest.partition(b"\n")[0], Answer)
    except (ValueError, RecursionError):
        return None


def _how_to_install(host: Host) -> str:
    """No package index has this tool, so the host gets the source that this machine's came from."""
    archive = f"archive --format=tar.gz HEAD | {shlex.join(['ssh', host.ssh, _INSTALL])}"
    if source := _our_clone():
        fix = f"git -C {shlex.quote(str(source))} {archive}"
    else:
        fix = f"in a clone of dispatch-ticket at this machine's version, git {archive}"
    return f"remove the host's `command` from the config, then {fix}" if host.command else fix


def _our_clone() -> Path | None:
    """Return the clone that this tool was installed from, if that is still there."""
    origin = metadata.distribution("dispatch-ticket").read_text("direct_url.json")
    address = urlparse(json.loads(origin)["url"] if origin else "")
    folder = Path(unquote(address.path))
    return folder if address.scheme == "file" and (folder / ".git").exists() else None


def _clone(host: Host, answer: Answer) -> Check:
    if answer.has_clone:
        return Check("clone", Health.OK, host.path)
    # An empty repository will do, since each `send` pushes what it needs.
    fix = shlex.join(["ssh", host.ssh, f"git init {ssh.quoted_path(host.path)}"])
    return Check("clone", Health.FAULT, f"{host.path} is not the top of a checkout", fix)


def _identity(repo: Repo, host: Host, answer: Answer) -> Check:
    if answer.identity:
        return Check("git identity", Health.OK, answer.identity)
    commands = []
    for key, example in (("user.name", "Your Name"), ("user.email", "you@example.com")):
        ours = git_maybe(repo.main, "config", key) or example
        commands.append(shlex.join(["git", "config", "--global", key, ours]))
    fix = shlex.join(["ssh", host.ssh, " && ".join(commands)])
    return Check("git identity", Health.FAULT, "git has no name and email there, so no agent can commit", fix)


def _runtimes_of(role: Role) -> list[Runtime]:
    """Return its runtime, and then its fallback. An unknown one is a fault of the role, and not of a host."""
    known = {runtime.name: runtime for runtime in registry.RUNTIMES if runtime.install_command}
    return [known[name] for name in (role.runtime, role.fallback_runtime) if name in known]


def _agents(host: Host, machine: Machine, roles: Mapping[str, Role]) -> Iterator[Check]:
    """Check the agent CLI that each role would get there."""
    needed_by: dict[str, list[str]] = {}
    for name, role in sorted(roles.items()):
        wanted = _runtimes_of(role)
        installed = [runtime for runtime in wanted if runtime.executable in machine.versions]
        for runtime in (installed or wanted)[:1]:
            needed_by.setdefault(runtime.name, []).append(name)
    for name, role_names in needed_by.items():
        runtime = registry.named(name)
        check = health.agent(machine, runtime, host.ssh)
        if runtime.executable not in machine.versions:
            detail = f"not on the PATH that ssh gives there, and needed by {', '.join(role_names)}"
            check = replace(check, health=Health.FAULT, detail=detail)
        yield check
