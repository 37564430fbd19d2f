"""`interrupt`: stop a turn, so that the next `say` works."""

from dispatcher.lifecycle.context import Folder, open_context
from dispatcher.lifecycle.interrupting import interrupt_held
from dispatcher.lifecycle.reports import report
from dispatcher.model.dispatch import Dispatch, Ref


def interrupt(dispatch: Ref, *, cwd: Folder = None) -> Dispatch:
    """Stop the running turn. With none, this types nothing. At a permission dialog it declines."""
    with open_context(cwd) as context, context.hold(dispatch) as recorder:
        if recorder.marker.host:
            from dispatcher.hosts import steering  # Only a dispatch on a host needs it.

            return steering.interrupt(context, recorder.marker)
        return report(recorder, interrupt_held(recorder))
