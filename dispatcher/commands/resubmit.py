"""`resubmit`: finish a stalled submit, doing only what is still missing."""

from dispatcher.lifecycle import claims
from dispatcher.lifecycle.context import Context, Folder, open_context
from dispatcher.lifecycle.follow_up import finish_turn
from dispatcher.lifecycle.looking import current_turn
from dispatcher.lifecycle.wait_option import check_timeout, wait_after
from dispatcher.model.dispatch import Dispatch, Ref
from dispatcher.model.errors import BadInput
from dispatcher.turns import composer


def resubmit(
    dispatch: Ref,
    *,
    receipt_timeout: float | None = None,
    when_ready: float = 0,
    wait: bool = False,
    timeout: float | None = None,
    cwd: Folder = None,
) -> Dispatch:
    """Finish a stalled turn. The text arrives once, however often this is called."""
    check_timeout(wait, timeout)
    with open_context(cwd) as context:
        result = composer.when_ready(lambda: _attempt(context, dispatch, receipt_timeout), when_ready)
        return wait_after(context, result, timeout) if wait else result


def _attempt(context: Context, dispatch: Ref, receipt_timeout: float | None) -> Dispatch:
    with context.hold(dispatch) as recorder:
        marker = recorder.marker
        if context.was_never_sent(marker):
            claims.undo_stale(context, marker)
            raise BadInput(f"the `send` of {marker.id} died before it typed, and is now undone; run it again")
        if marker.host:
            from dispatcher.hosts import steering  # Only a dispatch on a host needs it.

            return steering.resubmit(context, marker, receipt_timeout)
        return finish_turn(context, recorder, current_turn(recorder), receipt_timeout)
