"""`diff`: an agent's own changes, for a live or a closed dispatch."""

from dispatcher.history import changes, showing
from dispatcher.lifecycle.catching_up import catch_up
from dispatcher.lifecycle.context import Context, Folder, open_context
from dispatcher.model.dispatch import Ref, id_of
from dispatcher.model.history import Diff
from dispatcher.store import markers


def diff(dispatch: Ref, *, turn: int | None = None, stat: bool = False, cwd: Folder = None) -> Diff:
    """Return the changes of a dispatch, or of one turn. `text` is the patch, or with `stat` its summary."""
    with open_context(cwd) as context:
        found = find_trees(context, id_of(dispatch), turn)
        found.text = showing.as_text(context.repo, found, stat)
        return found


def find_trees(context: Context, dispatch_id: str, turn: int | None) -> Diff:
    """Return the diff without its text."""
    catch_up(context, dispatch_id)
    token = changes.latest_called(context.ledger, dispatch_id).token
    marker = context.ledger.closed.by_token(token) or markers.find(context.repo, dispatch_id)
    if marker and marker.token == token and marker.host:
        from dispatcher.hosts import steering  # Only a dispatch on a host needs it.

        return steering.diff(context, marker, turn)
    return changes.find(context.repo, context.ledger, dispatch_id, turn)
