"""The live table of `run`, with its progress bar."""

from collections import Counter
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
        shown = results[: max(self._console.height - _OTHER_LINES, 1)]
        rows = [(result.id, result.activity, one_line(result.detail)) for result in shown]
        counts = Counter(result.outcome for result in results)
        bar = ProgressBar(total=len(results), completed=counts[Outcome.LANDED] + counts[Outcome.DONE])
        totals = ", ".join(f"{count} {outcome}" for outcome, count in counts.items())
        return Group(live_table(("ID", "STATE", "NOTES"), rows), bar, Text(f"\n{totals}"))


def _urgency(result: TicketResult) -> tuple[int, bool]:
    return NEEDS_YOU_FIRST.index(result.outcome), not result.detail
