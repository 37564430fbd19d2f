"""`peek`: a dispatch's last reply and the tail of its screen."""

from dispatcher.commands.status import describe
from dispatcher.lifecycle.context import Folder, Ref, open_desk
from dispatcher.lifecycle.reports import Dispatch


def peek(dispatch: Ref, lines: int = 30, *, cwd: Folder = None) -> tuple[Dispatch, str]:
    with open_desk(cwd) as desk:
        tracker = desk.track(dispatch)
        found = describe(desk, tracker)
        screen = tracker.marker.pane and tracker.marker.pane.look(history=lines)
        return found, screen.tail(lines) if screen else ""
