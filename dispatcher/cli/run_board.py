"""The live table of `run`, with its progress bar."""

from collections import Counter
from collections.abc import Sequence
from typing import Self

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.text import Text

from dispatcher.cli.board import live_table
from dispatcher.cli.output import one_line
from dispatcher.model.backlog import NEEDS_YOU_FIRST, Outcome, TicketResult
from dispatcher.system.printable import escape_controls

_OTHER_LINES = 4  # The headings, the bar, the counts and the cursor's.
# The columns for a terminal's `^C` and the cursor. If that wrapped, the table's top would not be erased.
_ECHO = 3


class RunBoard:
    def __init__(self) -> None:
        self._results: dict[str, TicketResult] = {}
        self._console = Console(stderr=True)
        self._live = Live(console=self._console, get_renderable=self._draw, transient=True)

    def __enter__(self) -> Self:
        self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def tell(self, result: TicketResult) -> None:
        self._results[result.id] = result

    def note(self, line: str) -> None:
        self._console.print(Text(escape_controls(line)), soft_wrap=True)

    def _draw(self) -> RenderableType:
        """Return the picture. rich calls this from a thread of its own."""
        results = sorted(self._results.copy().values(), key=_urgency)
        if not results:
            return Text()
        room = self._console.height - _OTHER_LINES
        width = self._console.width
        if room < 1:
            return _footer(results, width)
        return Group(_table(results, room, width), _footer(results, width))


def _table(results: Sequence[TicketResult], room: int, width: int) -> RenderableType:
    """Return a table of at most `room` rows. A long id gives way, so that its state can be read."""
    rows = [(_cut(one.id, width // 2), one.activity, one_line(one.detail)) for one in results[:room]]
    if len(results) > room > 1:
        rows[-1] = (f"{len(results) - room + 1} more", "", "")
    return live_table(("ID", "STATE", "NOTES"), rows)


def _cut(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 1]}…"


def _footer(results: Sequence[TicketResult], width: int) -> RenderableType:
    """Return the bar and the counts, on one line each."""
    counts = Counter(result.outcome for result in results)
    bar = ProgressBar(total=len(results), completed=counts[Outcome.LANDED] + counts[Outcome.DONE])
    totals = ", ".join(f"{count} {outcome}" for outcome, count in counts.items())
    return Group(bar, Text(f"\n{_cut(totals, width - _ECHO)}"))


def _urgency(result: TicketResult) -> tuple[int, bool]:
    return NEEDS_YOU_FIRST.index(result.outcome), not result.detail
