"""Showing dispatches, as text or JSON."""

from collections.abc import Sequence
from typing import NoReturn

import typer

from dispatcher.cli.output import print_json, say_err, say_out
from dispatcher.model.dispatch import Dispatch, worst_exit_code
from dispatcher.model.states import State

NOTHING_LIVE = "No dispatch is live. `dispatch-ticket new` starts a brief, and `send` sends it."
HEADINGS = ("ID", "STATE", "TURN", "PANE", "COMMITS", "QUIET", "NOTES")
_NEEDS_A_PERSON_FIRST = (
    *(State.BLOCKED, State.STALLED, State.FAILED, State.GONE, State.INCOMPLETE, State.INTERRUPTED),
    *(State.PARKED, State.DONE, State.WORKING),
)


def by_need(found: Sequence[Dispatch]) -> list[Dispatch]:
    return sorted(found, key=lambda dispatch: _NEEDS_A_PERSON_FIRST.index(dispatch.state))


def _flags(dispatch: Dispatch) -> list[str]:
    flags = {
        "not gated": not dispatch.gated,
        "overridden": dispatch.overridden,
        "no fence": not dispatch.fenced,
    }
    flags |= {
        "uncommitted changes": dispatch.dirty and not dispatch.output_path,
        "timed out": dispatch.timed_out,
    }
    return [flag for flag, raised in flags.items() if raised and dispatch.has_pane]


def _span(seconds: float) -> str:
    return (
        f"{seconds:.0f}s"
        if seconds < 120
        else f"{seconds / 60:.0f}m"
        if seconds < 7200
        else f"{seconds / 3600:.0f}h"
    )


def row(dispatch: Dispatch) -> tuple[str, ...]:
    last_words = dispatch.detail or " ".join((dispatch.reply or "").split())[:80]
    notes = " ".join("; ".join(filter(None, [*_flags(dispatch), last_words])).split())
    numbers = str(dispatch.turn), dispatch.pane or "-", str(dispatch.commits), _span(dispatch.quiet_s)
    return dispatch.id, dispatch.state, *numbers, notes


def table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, cells, widths)).rstrip() for cells in rows)


def describe(dispatch: Dispatch) -> str:
    facts = [f"turn {dispatch.turn}", f"{dispatch.runtime} in pane {dispatch.pane}" if dispatch.pane else ""]
    facts += [
        f"{dispatch.commits} commit{'s' * (dispatch.commits > 1)}" if dispatch.commits else "",
        *_flags(dispatch),
    ]
    lines = [f"{dispatch.id}: {dispatch.state} ({', '.join(filter(None, facts))})", dispatch.detail]
    if dispatch.dialog:
        lines += [f"  {number}. {option}" for number, option in enumerate(dispatch.dialog.options, 1)]
    if dispatch.output_path and dispatch.state is State.DONE:
        lines.append(f"output: {dispatch.output_path}")
    return "\n".join(filter(None, [*lines, dispatch.reply and f"\n{dispatch.reply}"]))


def warn(found: Sequence[Dispatch]) -> None:
    for warning in dict.fromkeys(warning for dispatch in found for warning in dispatch.warnings):
        say_err(f"warning: {warning}")


def show(found: Dispatch | list[Dispatch], as_json: bool) -> None:
    several = found if isinstance(found, list) else [found]
    if as_json:
        print_json([dispatch.as_json() for dispatch in found] if isinstance(found, list) else found.as_json())
    elif several:
        warn(several)
        say_out("\n\n".join(map(describe, several)))


def exit_for(found: Dispatch | list[Dispatch], waited: bool = True) -> NoReturn:
    """Without `waited`, text that arrived was sent as asked, however soon its turn stops or asks."""

    def code(dispatch: Dispatch) -> int:
        runs_or_ran = dispatch.delivered and dispatch.state is not State.GONE
        return 0 if runs_or_ran and not waited else dispatch.exit_code

    raise typer.Exit(worst_exit_code([*map(code, found if isinstance(found, list) else [found])]))


def finish(found: Dispatch | list[Dispatch], as_json: bool, waited: bool = True) -> NoReturn:
    show(found, as_json)
    exit_for(found, waited)


def overview(found: Sequence[Dispatch]) -> str:
    return table([HEADINGS, *map(row, by_need(found))]) if found else NOTHING_LIVE
