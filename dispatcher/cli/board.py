"""Live tables: `status --watch`, and a fleet's progress."""

import contextlib
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence

from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from dispatcher.cli import dispatches
from dispatcher.cli.output import say_out
from dispatcher.model.dispatch import Dispatch
from dispatcher.system.printable import escape_controls

_REFRESH_S = 1.0
_STYLES = {
    "done": "green",
    "working": "cyan",
    "parked": "yellow",
    "blocked": "bold yellow",
    "stalled": "bold yellow",
}
_STYLES |= dict.fromkeys(("failed", "gone", "incomplete", "interrupted"), "bold red")


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> Table:
    """The second column is the state, and the last gives way when the terminal is narrow."""
    table = Table(box=None, pad_edge=False, expand=True)
    for heading in headings:
        table.add_column(heading, no_wrap=True, ratio=1 if heading == headings[-1] else None)
    for cells in rows:
        # As `Text`, so that markup in a reply stays text.
        texts = [Text(escape_controls(cell)) for cell in cells]
        texts[1].stylize(_STYLES.get(cells[1], "dim"))
        table.add_row(*texts)
    return table


def watch_board(look: Callable[[], list[Dispatch]]) -> None:
    """Until Ctrl-C. Without a terminal, the table is printed again whenever a state changes."""
    last = None
    found = look()
    terminal = sys.stdout.isatty()
    with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as stack:
        live = stack.enter_context(Live(auto_refresh=False, screen=True)) if terminal else None
        while True:
            if live:
                rows = [*map(dispatches.row, dispatches.by_need(found))]
                live.update(
                    _table(dispatches.HEADINGS, rows) if rows else Text(dispatches.NOTHING_LIVE), refresh=True
                )
            elif last != (last := [(one.id, one.state, one.turn, one.detail) for one in found]):
                say_out(dispatches.overview(found) + "\n")
            time.sleep(_REFRESH_S)
            found = look()


@contextlib.contextmanager
def progress(ids: Sequence[str]) -> Iterator[Callable[[Dispatch], None]]:
    """On stderr; the callback may be called from any thread."""
    rows = {name: (name, "launching", "") for name in ids}
    drawing = threading.Lock()
    with Live(console=Console(stderr=True), auto_refresh=False, transient=True) as live:

        def tell(dispatch: Dispatch | None = None) -> None:
            with drawing:
                if dispatch:
                    rows[dispatch.id] = (dispatch.id, dispatch.state, " ".join(dispatch.detail.split()))
                live.update(_table(("ID", "STATE", "NOTES"), [*rows.values()]), refresh=True)

        tell()
        yield tell
