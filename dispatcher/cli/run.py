import contextlib
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated

import typer

from dispatcher.cli import options
from dispatcher.cli.output import Json, one_line, print_json, say_err, say_out, table
from dispatcher.commands.run import run
from dispatcher.model.backlog import NEEDS_YOU_FIRST, Outcome, TicketResult, exit_code_of

_Listeners = tuple[Callable[[TicketResult], None], Callable[[str], None]]
# The summary lists only some of these, or they would push what needs a person off the screen.
_ROUTINE = (Outcome.QUEUED, Outcome.LANDED)
_MOST_ROUTINE_LINES = 8


def command(
    paths: Annotated[
        list[str],
        typer.Argument(
            metavar="PATH...", help="Fleet files, briefs, or folders of them.", show_default=False
        ),
    ],
    most: Annotated[
        int | None,
        typer.Option("--max", metavar="N", help="How many agents work at once: 4, or all the hosts' slots."),
    ] = None,
    hosts: Annotated[
        str | None, typer.Option(metavar="NAMES", help="Fill the slots of these hosts, such as box,local.")
    ] = None,
    review: Annotated[bool, typer.Option("--review", help="Have a reviewer pass each ticket first.")] = False,
    onto: Annotated[
        str | None, typer.Option(metavar="BRANCH", help="Make or use this branch, and leave Base alone.")
    ] = None,
    no_land: Annotated[bool, typer.Option("--no-land", help="Stop at done.")] = False,
    pr: Annotated[
        bool, typer.Option("--pr", help="Stop at a pull request, and follow earlier ones.")
    ] = False,
    unchecked: options.Unchecked = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the order, and why each waits.")] = False,
    timeout: Annotated[float | None, options.seconds("Leave the agents at work, with exit 7.")] = None,
    runtime: options.Runtime = None,
    socket: options.Socket = None,
    as_json: Json = False,
) -> None:
    """Take a whole backlog to its base branch: in order, checked, and with nobody there."""
    with _progress(is_live=sys.stderr.isatty() and not dry_run) as (tell, note):
        results = run(
            *paths,
            max=most,
            hosts=hosts,
            review=review,
            onto=onto,
            land=not no_land,
            pr=pr,
            unchecked=unchecked,
            dry_run=dry_run,
            timeout=timeout,
            runtime=runtime,
            socket=socket,
            tell=tell,
            note=note,
        )
    if as_json:
        print_json([result.as_json() for result in results])
    else:
        say_out(_order(results) if dry_run else _summary(results))
    raise typer.Exit(exit_code_of(results))


@contextlib.contextmanager
def _progress(is_live: bool) -> Iterator[_Listeners]:
    """Give the functions that show progress: in a live table, or else line by line."""
    try:
        if is_live:
            from dispatcher.cli.run_board import RunBoard  # It imports rich, which is slow.

            with RunBoard() as board:
                yield board.tell, board.note
        else:
            yield _say_change, say_err
    except KeyboardInterrupt:
        say_err("The agents stay at work, and the same command carries on.")
        raise


def _say_change(result: TicketResult) -> None:
    if result.outcome is not Outcome.QUEUED:
        say_err(_line(result, result.activity))


def _line(result: TicketResult, word: str) -> str:
    line = f"{result.id}: {word}"
    if result.landed:
        line += f" as {result.landed[:12]}"
    return f"{line}: {one_line(result.detail)}" if result.detail else line


def _order(results: Sequence[TicketResult]) -> str:
    rows = [[result.id, result.outcome, one_line(result.detail)] for result in results]
    return table([["ID", "OUTCOME", "WHY"], *rows])


def _summary(results: Sequence[TicketResult]) -> str:
    """Return a line for each ticket, with what needs a person first, and then the counts."""
    lines = []
    counts = []
    for outcome in NEEDS_YOU_FIRST:
        group = [result for result in results if result.outcome is outcome]
        if not group:
            continue
        shown = group[:_MOST_ROUTINE_LINES] if outcome in _ROUTINE else group
        lines += [_line(result, outcome) for result in shown]
        if len(shown) < len(group):
            lines.append(f"and {len(group) - len(shown)} more {outcome}; --json lists them all")
        counts.append(f"{len(group)} {outcome}")
    return "\n".join([*lines, f"{', '.join(counts)}."])
