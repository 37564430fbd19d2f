"""`close`: end dispatches and free their claims, losing no work."""

import contextlib

from dispatcher.hosts.closing import close_held
from dispatcher.lifecycle.callers import refuse_own_agent
from dispatcher.lifecycle.closed import Closing
from dispatcher.lifecycle.context import Folder, open_context
from dispatcher.model.dispatch import Ref, id_of
from dispatcher.store import audit, marker_files, markers
from dispatcher.system.git import Repo


def close(*dispatches: Ref, keep: bool = False, force: bool = False, cwd: Folder = None) -> list[Closing]:
    """Close all of the dispatches, or none. Whatever is removed is saved first.

    Only a pane or a worktree that `send` made is removed, and neither with `keep`.
    `force` closes a running turn too, and one with unsaved work.
    """
    ids = list(dict.fromkeys(id_of(dispatch) for dispatch in dispatches))
    closed = {}
    with open_context(cwd) as context, contextlib.ExitStack() as locks:
        if force:
            closed = {name: Closing(name, None) for name in ids if _set_aside_if_damaged(context.repo, name)}
            context.ledger.set_aside_if_damaged()
        # In one order, or two commands could each wait for the other.
        recorders = [locks.enter_context(context.hold(name)) for name in sorted(ids) if name not in closed]
        for recorder in recorders:
            refuse_own_agent(context.repo, recorder.marker, "close")
        closed |= {
            closing.id: closing for closing in close_held(context, recorders, keep, force, may_give_up=force)
        }
    return [closed[name] for name in ids]


def _set_aside_if_damaged(repo: Repo, dispatch_id: str) -> bool:
    try:
        markers.find(repo, dispatch_id)
    except marker_files.Damaged:
        path = marker_files.path_of(repo, dispatch_id)
        audit.record(repo, "close", dispatch_id, damaged=True)
        path.rename(path.with_suffix(".damaged"))
        return True
    return False
