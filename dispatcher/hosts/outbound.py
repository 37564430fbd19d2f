"""All that goes to a host besides text: commits, `.dispatch/` and a brief's inputs."""

import os
import shlex
from collections.abc import Iterable, Mapping

from dispatcher.hosts import exchange, ssh
from dispatcher.hosts.messages import File, Files, Look
from dispatcher.model.errors import BadInput, ConnectionLost, Unreachable
from dispatcher.model.hosts import Host
from dispatcher.project import FOLDER
from dispatcher.store import mirrors
from dispatcher.store.locks import lock_path
from dispatcher.store.markers import Marker
from dispatcher.system.files import first_free
from dispatcher.system.git import GitError, Repo, git, git_maybe
from dispatcher.workspace import left_out
from dispatcher.workspace.branches import REMOTE, short_name

MOST_FILE_BYTES = 50_000_000
# What git runs in place of ssh, with a host's name and the command to run there. A login may print a
# greeting, which git would take for a broken answer, so all is dropped up to a line of ours.
_TRANSPORT = """\
skip_greeting() {{
    while read -r line; do
        [ "$line" = dispatch-ticket-begins ] && exec cat
    done
}}
run() {{
    {ssh} "echo; echo dispatch-ticket-begins; $2" | skip_greeting
}}
run"""


def settings(repo: Repo) -> Files:
    return _read(repo, left_out.files_at(repo.main, FOLDER, skipped=["worktrees"]), f"{FOLDER}/")


def inputs(repo: Repo, given: Iterable[str]) -> Files:
    return _read(repo, (path for one in given for path in left_out.files_at(repo.main, one)), "`inputs`")


def _read(repo: Repo, paths: Iterable[str], what: str) -> Files:
    files = {path: repo.main / path for path in paths}
    if sum(file.stat().st_size for file in files.values()) > MOST_FILE_BYTES:
        raise BadInput(f"{what} holds over {MOST_FILE_BYTES:,} bytes, too much for a host; commit the bulk")
    return {path: File(file.read_bytes(), os.access(file, os.X_OK)) for path, file in files.items()}


def ref_on_host(marker: Marker, ref: str) -> str:
    """Return the full ref under which the dispatch's host has a branch of ours."""
    return f"{REMOTE}{marker.home_name}/{short_name(ref)}"


def bring_target(repo: Repo, marker: Marker) -> None:
    """Give the host the target as it is now, so that its agent can bring that in."""
    tip = git_maybe(repo.main, "rev-parse", "-q", "--verify", marker.target) if marker.target else None
    if marker.target and tip and tip != mirrors.load(repo, marker.token).target_pushed:
        push(repo, marker, {ref_on_host(marker, marker.target): tip})
        with mirrors.changing(repo, marker.token, durable=False) as mirror:
            mirror.target_pushed = tip


def push(repo: Repo, marker: Marker, commits: Mapping[str, str]) -> None:
    """Set these refs of ours in the host's clone. Raises `Unreachable` if the connection fails."""
    assert marker.host
    # One at a time, since two may want the same ref.
    with first_free([lock_path(repo, f"{marker.host.key}.push")], meanwhile=lambda: None):
        try:
            _push(repo, marker.host, commits)
        except GitError:
            # git cannot tell a lost connection from a missing clone.
            _raise_what_the_host_says(repo, marker.host, marker.home_name)
            _push(repo, marker.host, commits)


def _raise_what_the_host_says(repo: Repo, host: Host, home: str) -> None:
    try:
        failure = exchange.ask(repo, host, home, Look()).failure
    except ConnectionLost as error:
        raise Unreachable(error.summary, output=error.output) from None
    if failure:
        raise exchange.error_of(host, failure)


def _push(repo: Repo, host: Host, commits: Mapping[str, str]) -> None:
    only_these = ("--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no")
    refspecs = [f"+{commit}:{ref}" for ref, commit in commits.items()]
    with ssh.session(host) as command:
        transport = _TRANSPORT.format(ssh=shlex.join(command))
        env = {"GIT_SSH_COMMAND": transport, "GIT_SSH_VARIANT": "simple"}
        git(
            repo.main,
            "push",
            "-q",
            *only_these,
            "--",
            f"dispatch-ticket-host:{host.path}",
            *refspecs,
            env=env,
        )
