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
from dispatcher.cli.output import one_line, say_out
from dispatcher.model.dispatch import Dispatch
from dispatcher.system.printable import escape_controls

_REFRESH_S = 1.0
_STYLES = {
    "done": "green",
    "working": "cyan",
    "checking": "cyan",
    "landed": "green",
    "needs-you": "bold red",
    "parked": "yellow",
    "blocked": "bold yellow",
    "stalled": "bold yellow",
    "failed": "bold red",
    "gone": "bold red",
    "incomplete": "bold red",
    "interrupted": "bold red",
}


def watch_board(look: Callable[[], list[Dispatch]]) -> None:
    """Show what `look` returns, again and again until Ctrl-C."""
    looks = _keep_looking(look)
    with contextlib.suppress(KeyboardInterrupt):
        if sys.stdout.isatty():
            _draw_each(looks)
        else:
            _print_changes(looks)


def _keep_looking(look: Callable[[], list[Dispatch]]) -> Iterator[list[Dispatch]]:
    while True:
        yield look()
        time.sleep(_REFRESH_S)


def _draw_each(looks: Iterator[list[Dispatch]]) -> None:
    found = next(looks)  # Before the screen is taken over, so that a wrong id only gives its error.
    with Live(auto_refresh=False, screen=True) as live:
        while True:
            if found:
                live.update(live_table(dispatches.HEADINGS, dispatches.rows(found)), refresh=True)
            else:
                live.update(Text(dispatches.NOTHING_LIVE), refresh=True)
            found = next(looks)


def _print_changes(looks: Iterator[list[Dispatch]]) -> None:
    """Print the table again whenever a state changes."""
    printed = None
    for found in looks:
        states = [(dispatch.id, dispatch.state, dispatch.turn, dispatch.detail) for dispatch in found]
        if states != printed:
            say_out(dispatches.overview(found) + "\n")
        printed = states


@contextlib.contextmanager
def progress(ids: Sequence[str]) -> Iterator[Callable[[Dispatch], None]]:
    """Show a fleet's progress on stderr. Give the function that updates it, which any thread may call."""
    rows = {name: (name, "launching", "") for name in ids}
    drawing = threading.Lock()
    with Live(console=Console(stderr=True), auto_refresh=False, transient=True) as live:

        def draw() -> None:
            live.update(live_table(("ID", "STATE", "NOTES"), list(rows.values())), refresh=True)

        def tell(dispatch: Dispatch) -> None:
            with drawing:
                rows[dispatch.id] = (dispatch.id, dispatch.state, one_line(dispatch.detail))
                draw()

        draw()
        yield tell


def live_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> Table:
    """Return a table whose STATE is coloured, and whose last column gives way in a narrow terminal."""
    table = Table(box=None, pad_edge=False, expand=True)
    for heading in headings[:-1]:
        table.add_column(heading, no_wrap=True)
    table.add_column(headings[-1], no_wrap=True, ratio=1)
    state_column = headings.index("STATE")
    for cells in rows:
        # As `Text`, so that markup in a reply stays text.
        texts = [Text(escape_controls(cell)) for cell in cells]
        texts[state_column].stylize(_STYLES.get(cells[state_column], "dim"))
        table.add_row(*texts)
    return table
