"""Bringing home the news of dispatches on hosts, and having a host act on one."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor

from dispatcher.hosts import exchange, mirroring
from dispatcher.hosts.messages import Call, Look, Reply
from dispatcher.lifecycle import watchers
from dispatcher.lifecycle.context import Context
from dispatcher.lifecycle.reports import look_and_report
from dispatcher.model.dispatch import Dispatch
from dispatcher.model.errors import ConnectionLost, DispatchError, Unreachable
from dispatcher.model.hosts import Host
from dispatcher.store import audit
from dispatcher.store.markers import Marker

_HOSTS_AT_ONCE = 32


def refresh(context: Context, live: Iterable[Marker]) -> None:
    """Ask the hosts of these dispatches how they stand, side by side. One that does not answer is noted."""
    by_host: dict[Host, list[Marker]] = defaultdict(list)
    for marker in live:
        if marker.host and not context.was_never_sent(marker):
            by_host[marker.host].append(marker)
    with ThreadPoolExecutor(_HOSTS_AT_ONCE) as pool:
        answers = {}
        for host, there in by_host.items():
            about = [mirroring.known(context, marker) for marker in there]
            answers[host] = pool.submit(exchange.ask, context.repo, host, there[0].home_name, Look(), about)
        for host, answer in answers.items():
            try:
                take_answer(context, host, by_host[host], answer.result())
            except DispatchError as error:
                note_out_of_reach(context, by_host[host], error)


def take_answer(context: Context, host: Host, asked_about: Sequence[Marker], reply: Reply) -> None:
    """Take in the first reply to a request, which has to picture each dispatch that was asked about."""
    take_look(context, host, asked_about, reply)
    pictured = {picture.token for picture in reply.pictures}
    for marker in asked_about:
        if marker.token not in pictured:
            raise exchange.bad_answer(host, f"it says nothing of {marker.id}")


def take_look(context: Context, host: Host, there: Sequence[Marker], reply: Reply) -> None:
    """Copy the reply's pictures of these dispatches. Any other that it holds is not ours to take."""
    by_token = {marker.token: marker for marker in there}
    for picture in reply.pictures:
        if picture.token in by_token:
            mirroring.take(context, by_token[picture.token], picture)
    if reply.failure:
        raise exchange.error_of(host, reply.failure)


def note_out_of_reach(context: Context, there: Iterable[Marker], error: DispatchError) -> None:
    for marker in there:
        mirroring.note_out_of_reach(context, marker, error.message)


def ask(context: Context, marker: Marker, call: Call, with_settings: bool = True) -> Reply:
    """Have a dispatch's host do something, and take in what came of it. Raises what the host raised."""
    from dispatcher.hosts import outbound  # It brings YAML with it, which `status` does not need.

    assert marker.host
    settings = outbound.settings(context.repo) if with_settings else None
    about = [mirroring.known(context, marker)]
    try:
        reply = exchange.ask(context.repo, marker.host, marker.home_name, call, about, settings)
        take_answer(context, marker.host, [marker], reply)
    except Unreachable as error:
        note_out_of_reach(context, [marker], error)
        if isinstance(error, ConnectionLost):
            watchers.follow(context.repo, marker)  # It finds out what came of it.
        raise
    return reply


def act(context: Context, marker: Marker, call: Call, logged_as: str | None = None) -> Dispatch:
    """Ask, and return the dispatch as it then stands."""
    assert marker.host
    if logged_as:
        audit.record(context.repo, logged_as, marker.id, host=marker.host.name)
    return report_after(context, marker, ask(context, marker, call))


def report_after(context: Context, marker: Marker, reply: Reply) -> Dispatch:
    dispatch = look_and_report(context, context.recorder_for(marker))
    dispatch.warnings += tuple(reply.warnings)
    return dispatch
