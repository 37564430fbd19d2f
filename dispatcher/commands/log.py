"""`log`: what dispatches were told, did and cost, closed ones included."""

from datetime import datetime

from dispatcher.history.reading import read_log
from dispatcher.hosts.refreshing import refresh
from dispatcher.lifecycle.catching_up import catch_up
from dispatcher.lifecycle.context import Folder, open_context
from dispatcher.model.dispatch import Ref, id_of
from dispatcher.model.errors import BadInput
from dispatcher.model.history import Log
from dispatcher.reading import moments
from dispatcher.store import markers


def log(dispatch: Ref | None = None, *, since: str | datetime | None = None, cwd: Folder = None) -> Log:
    """Return every dispatch, oldest first. Given an id, return those that had it, with their turns."""
    earliest = _timestamp(since)
    dispatch_id = None if dispatch is None else id_of(dispatch)
    with open_context(cwd) as context:
        refresh(context, [one for one in markers.live(context.repo) if dispatch_id in (None, one.id)])
        live = catch_up(context, dispatch_id)
        return read_log(context.ledger, live, dispatch_id, earliest)


def _timestamp(since: str | datetime | None) -> float:
    if since is None:
        return 0
    if isinstance(since, datetime):
        return since.timestamp()
    moment = moments.moment_of(since, datetime.now())
    if moment is None:
        raise BadInput(f"--since cannot read {since!r} as a time; write it like {moments.EXAMPLES}")
    return moment
