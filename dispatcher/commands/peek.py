"""`peek`: a dispatch's last reply and the tail of its screen."""

from dispatcher.lifecycle.context import Folder, open_context
from dispatcher.lifecycle.reports import look_and_report
from dispatcher.model.dispatch import Dispatch, Ref


def peek(dispatch: Ref, lines: int = 30, *, cwd: Folder = None) -> tuple[Dispatch, str]:
    """Return the dispatch, and the last lines of its pane."""
    with open_context(cwd) as context:
        recorder = context.recorder_of(dispatch)
        if recorder.marker.host:
            from dispatcher.hosts import steering  # Only a dispatch on a host needs it.

            return steering.peek(context, recorder.marker, lines)
        found = look_and_report(context, recorder)
    pane = recorder.marker.pane
    screen = pane.look(history=lines) if pane else None
    return found, screen.tail(lines) if screen else ""
