"""Closing one dispatch on a host, or giving its host up."""

import contextlib
import shlex
from dataclasses import replace

from dispatcher.hosts import asking, exchange, inbound, left_behind, ssh
from dispatcher.hosts.messages import Close, Forget, Reply
from dispatcher.lifecycle import teardown
from dispatcher.lifecycle.closed import Closing
from dispatcher.lifecycle.context import Context
from dispatcher.lifecycle.reports import look_and_report
from dispatcher.model.errors import ConnectionLost, DispatchError, Refused, Unreachable
from dispatcher.model.hosts import Host
from dispatcher.model.listing import listed
from dispatcher.store import audit, mirrors
from dispatcher.store.markers import Marker
from dispatcher.workspace.worktrees import branch_tip


def check_can_close(context: Context, marker: Marker, keep: bool) -> None:
    if not context.was_never_sent(marker):
        asking.ask(context, marker, Close(keep, force=False, only_ask=True))


def close(context: Context, marker: Marker, keep: bool, force: bool, may_give_up: bool) -> Closing:
    """We hold the dispatch's lock. Each step can be repeated after a lost connection."""
    assert marker.host
    if context.was_never_sent(marker):
        return _free(context, marker, Closing(marker.id, None), [], keep, force)
    _note_closing(context, marker, True)
    try:
        # One lost connection is no reason to give a host up.
        ask = _ask_with_one_retry if may_give_up else asking.ask
        reply = ask(context, marker, Close(keep, force))
    except DispatchError as error:
        if may_give_up and not isinstance(error, Refused):
            return _give_up(context, marker, marker.host, error)
        _note_closing(context, marker, isinstance(error, ConnectionLost))
        if isinstance(error, Unreachable):
            advice = f"If {marker.host.name} is lost for good, `close --force` gives it up"
            raise type(error)(f"{error.summary}. {advice}", output=error.output) from None
        raise
    closed = _at_home(context, marker, marker.host, reply)
    warnings = [*reply.warnings, *_tidy_host(context, marker, marker.host, reply, keep, may_give_up)]
    return _free(context, marker, closed, warnings, keep, force)


def _ask_with_one_retry(context: Context, marker: Marker, call: Close | Forget) -> Reply:
    with contextlib.suppress(ConnectionLost):
        return asking.ask(context, marker, call)
    return asking.ask(context, marker, call)


def _tidy_host(
    context: Context, marker: Marker, host: Host, reply: Reply, keep: bool, may_give_up: bool
) -> list[str]:
    """Have the host delete its copies of what has come home. Returns warnings of what stays there."""
    folder = f"{host.name}:{host.path}/.git/dispatch-ticket/guests/{marker.token}"
    mirror = mirrors.load(context.repo, marker.token)
    if any(picture.output_sha256 not in (None, mirror.output_sha256) for picture in reply.pictures):
        return [f"its output could not come home, and stays in {folder}"]
    if mirror.tip and marker.start_commit:
        ours = [marker.start_commit]
        if paths := left_behind.lfs_files(context.repo, mirror.tip, ours):
            return [
                f"the content of the LFS file {listed(paths)} is not here, so its branch stays on {host.name}"
            ]
    if not keep:
        try:
            _ask_with_one_retry(context, marker, Forget())
        except DispatchError as error:
            if isinstance(error, Unreachable) and not may_give_up:
                raise  # It stays open at home, so a repeat finishes this.
            return [f"all its work has come home, but its branch on {host.name} and {folder} may be left"]
    return []


def _note_closing(context: Context, marker: Marker, is_being_closed: bool) -> None:
    with mirrors.changing(context.repo, marker.token, durable=False) as mirror:
        mirror.is_being_closed = is_being_closed


def _at_home(context: Context, marker: Marker, host: Host, reply: Reply) -> Closing:
    """Return the host's account of the close, with its saved refs made here, and its paths named as its."""
    theirs = reply.closing or Closing(marker.id, None)
    try:
        refs = [inbound.save(context.repo, marker, commit) for commit in reply.saved]
    except ValueError as error:
        raise exchange.bad_answer(host, str(error)) from None

    def there(path: str | None) -> str | None:
        return f"{host.name}:{path}" if path else None

    rescue = theirs.rescue
    rescue = replace(
        rescue,
        refs=refs,
        set_aside_in=there(rescue.set_aside_in),
        moved_to=there(rescue.moved_to),
        left_at=there(rescue.left_at),
    )
    kept = [name for name in ("pane", "worktree") if name in theirs.kept]
    return Closing(marker.id, None, refs, kept, rescue, theirs.ended)


def _give_up(context: Context, marker: Marker, host: Host, error: DispatchError) -> Closing:
    told = mirrors.load(context.repo, marker.token).report
    worktree = f"its worktree {told.worktree}" if told else "its worktree"
    there = f"dispatch-ticket -C {ssh.quoted_path(host.path)} close --force {marker.id}"
    warning = (
        f"{host.name} was given up, since {error.summary.partition('; ')[0]}. "
        "Left there: its agent, which may still run, "
        f"and {worktree}, with any work that has not come home. If the host comes back, run "
        f"`{shlex.join(['ssh', host.ssh, there])}`, which saves that work there"
    )
    kept = ["pane", "worktree"] if told else []
    return _free(context, marker, Closing(marker.id, None, kept=kept), [warning], keep=False, force=True)


def _free(
    context: Context, marker: Marker, closed: Closing, warnings: list[str], keep: bool, force: bool
) -> Closing:
    """Free the claim, and return `closed` with the dispatch as it last stood."""
    assert marker.host
    repo = context.repo
    dispatch = look_and_report(context, context.recorder_for(marker))
    dispatch.warnings += tuple(warnings)
    marker.runtime = dispatch.runtime
    facts = {"host": marker.host.name, "reachable": dispatch.reachable, **closed.rescue.as_json()}
    audit.record(repo, "close", marker.id, state=dispatch.state, keep=keep, force=force, **facts)
    if not keep:
        teardown.remove_branch(repo, marker)
    teardown.free_claim(context, marker)
    has_branch = marker.branch and branch_tip(repo, marker.branch)
    return closed._replace(dispatch=dispatch, kept=[*closed.kept, "branch"] if has_branch else closed.kept)
