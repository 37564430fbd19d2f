"""Reading one request from stdin, and writing its replies to stdout."""

import contextlib
import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from dispatcher.guests import following, pictures, verbs
from dispatcher.hosts import frames, messages
from dispatcher.hosts.messages import VERSION, Failure, Reply, Request
from dispatcher.lifecycle.context import Context, open_context
from dispatcher.model.errors import BadInput, DispatchError, Unexpected, explaining_os_errors
from dispatcher.store import codec
from dispatcher.store.folders import log_error
from dispatcher.system.git import Repo

_NAME = re.compile(r"[a-z0-9][a-z0-9._-]*")


def serve() -> None:
    # Nothing that we start may print into a reply, or hold the connection open.
    with open(os.dup(1), "wb") as home, contextlib.suppress(BrokenPipeError):
        os.dup2(2, 1)
        try:
            request = _read_request()
            with open_context(_enter_clone(request.path)) as context:
                for reply, pack in _replies(context, request):
                    frames.write(home, reply, pack)
        except DispatchError as error:
            frames.write(home, Reply(failure=_failure(error)), b"")


def _read_request() -> Request:
    try:
        fields = json.loads(sys.stdin.buffer.readline())
        if fields["version"] != VERSION:
            raise BadInput(
                f"it has dispatch-ticket {VERSION}, and home has {fields['version']}; install the same"
            )
        request = codec.convert(fields, Request)
    except (ValueError, KeyError, TypeError):
        raise BadInput(
            "`guest` is run by another machine's `send --host`, and got no whole request"
        ) from None
    names = [request.home, *(name for known in request.about for name in (known.token, known.id))]
    if not all(map(_NAME.fullmatch, names)):
        raise BadInput("the request names a dispatch that cannot exist")
    return request


def _enter_clone(path: str) -> Repo:
    folder = Path.home() / os.path.expanduser(path)
    repo = None
    if folder.is_dir():
        with contextlib.suppress(BadInput):
            repo = Repo.discover(folder)
    if not repo or repo.here != folder.resolve():
        raise BadInput(f"{folder} is no clone; make one there with `git clone`, or correct the host's `path`")
    os.chdir(folder)
    os.environ["PWD"] = str(folder)
    return repo


def _replies(context: Context, request: Request) -> Iterator[tuple[Reply, bytes]]:
    if isinstance(request.call, messages.Follow):
        yield from following.replies(context, request)
        return
    is_look = isinstance(request.call, messages.Look)
    reply = Reply() if is_look else _carry_out(context, request)
    if not reply.diff:
        reply.pictures = pictures.of_all(context, request.about, ask_git=is_look)
    more = [reply.diff.before, reply.diff.after] if reply.diff else reply.saved
    yield reply, pictures.pack(context.repo, request.home, request.about, reply.pictures, more)


def _carry_out(context: Context, request: Request) -> Reply:
    """A failure is answered with a picture too, so that home knows what stands."""
    try:
        with explaining_os_errors():
            return verbs.carry_out(context, request)
    except DispatchError as error:
        return Reply(failure=_failure(error))
    except Exception as error:
        log = log_error(context.repo, "serving a guest", error)
        return Reply(failure=_failure(Unexpected(f"an unexpected error; the details are in {log}")))


def _failure(error: DispatchError) -> Failure:
    return Failure(error.exit_code, error.summary, error.output, list(error.findings))
