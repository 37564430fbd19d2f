"""Asking a host: a request goes in on stdin, and the objects of its reply go into git."""

import contextlib
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from typing import IO

from dispatcher.hosts import frames, ssh
from dispatcher.hosts.messages import VERSION, Call, Failure, Files, Known, Reply, Request
from dispatcher.model import errors
from dispatcher.model.errors import BadInput, ConnectionLost, DispatchError
from dispatcher.model.hosts import Host
from dispatcher.store import codec
from dispatcher.system.git import GitError, Repo, git

# A shell's exit codes for a command that it cannot run, and ours for a verb that we do not know.
_NO_TOOL = (2, 126, 127)
_KINDS = (errors.Refused, errors.PaneNotReady, errors.Stalled, errors.TurnFailed)


class NotSetUp(BadInput):
    """The host cannot run this version of the tool, so it did nothing."""


def ask(
    repo: Repo, host: Host, home: str, call: Call, about: Sequence[Known] = (), settings: Files | None = None
) -> Reply:
    """Return the host's reply, which may hold a failure. Raises if none comes."""
    with replies(repo, host, Request(VERSION, host.path, home, call, list(about), settings)) as found:
        return next(found)


@contextlib.contextmanager
def replies(repo: Repo, host: Host, request: Request) -> Iterator[Iterator[Reply]]:
    """Give the replies to a request. When the host has no more, that raises."""
    pipe = subprocess.PIPE
    with ssh.session(host) as command, tempfile.TemporaryFile() as said:
        # In a session of its own, so that Ctrl-C is not taken for a lost connection.
        process = subprocess.Popen(
            [*command, f"{ssh.tool(host)} guest"],
            stdin=pipe,
            stdout=pipe,
            stderr=said,
            start_new_session=True,
        )
        try:
            assert process.stdin
            with contextlib.suppress(BrokenPipeError):  # Reading tells why.
                process.stdin.write(f"{codec.encode(request)}\n".encode())
                process.stdin.flush()
            yield _read_all(repo, host, process, said)
        finally:
            process.kill()
            process.wait()
            for stream in filter(None, (process.stdin, process.stdout)):
                with contextlib.suppress(BrokenPipeError):
                    stream.close()


def _read_all(repo: Repo, host: Host, process: subprocess.Popen[bytes], said: IO[bytes]) -> Iterator[Reply]:
    assert process.stdout
    while True:
        try:
            frame = frames.read(process.stdout)
            if not frame:
                break
            reply, pack = frame
            if pack:
                git(repo.main, "unpack-objects", "-q", "--strict", stdin=pack)
        except (ValueError, RecursionError, GitError) as error:
            raise bad_answer(host, str(error)) from None
        yield reply
    exit_code = process.wait()
    said.seek(0)
    output = " ".join(said.read(2000).decode(errors="replace").split())
    if exit_code in _NO_TOOL:
        problem = f"{host.name} has no dispatch-ticket that takes dispatches"
        raise NotSetUp(f"{problem}; `dispatch-ticket doctor` says how to mend that", output=output)
    next_step = "run the same command again, which does nothing twice"
    raise ConnectionLost(f"the connection to {host.name} was lost; {next_step}", output=output)


def bad_answer(host: Host, why: str) -> ConnectionLost:
    """Return the error for a reply that is not to be used. What the host has done is then unknown."""
    return ConnectionLost(
        f"the answer of {host.name} was refused; see `dispatch-ticket doctor`", output=why[:500]
    )


def error_of(host: Host, failure: Failure) -> DispatchError:
    kind = next((kind for kind in _KINDS if kind.exit_code == failure.exit_code), BadInput)
    return kind(f"on {host.name}: {failure.summary}", failure.findings, output=failure.output)
