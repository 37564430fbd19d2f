"""Showing dispatches, as text or JSON."""

from collections.abc import Sequence
from typing import NoReturn

import typer

from dispatcher.cli.output import fit_terminal, one_line, print_json, say_out, say_warnings, table
from dispatcher.model.dispatch import Dispatch, worst_exit_code
from dispatcher.model.states import State

NOTHING_LIVE = "No dispatch is live. `dispatch-ticket new` starts a brief, and `send` sends it."
HEADINGS = ("ID", "STATE", "TURN", "PANE", "COMMITS", "QUIET", "NOTES")
_NEEDS_A_PERSON_FIRST = (
    State.BLOCKED,
    State.STALLED,
    State.FAILED,
    State.GONE,
    State.INCOMPLETE,
    State.INTERRUPTED,
    State.PARKED,
    State.DONE,
    State.CHECKING,
    State.WORKING,
)
_REPLY_IN_A_ROW = 80  # Characters.
_MINUTE_S = 60
_HOUR_S = 3600


def finish(found: Dispatch | list[Dispatch], as_json: bool, waited: bool = True) -> NoReturn:
    """Show a command's dispatches, and exit with the code of their states."""
    show(found, as_json)
    exit_for(found, waited)


def show(found: Dispatch | list[Dispatch], as_json: bool) -> None:
    """Print dispatches in full. In JSON, one is an object and a list is an array."""
    if not as_json:
        _show_as_text(_as_list(found))
    elif isinstance(found, list):
        print_json([dispatch.as_json() for dispatch in found])
    else:
        print_json(found.as_json())


def _show_as_text(found: list[Dispatch]) -> None:
    if found:
        warn(found)
        say_out("\n\n".join(map(describe, found)))


def exit_for(found: Dispatch | list[Dispatch], waited: bool = True) -> NoReturn:
    """Exit with the worst of the dispatches' codes."""
    codes = [_exit_code(dispatch, waited) for dispatch in _as_list(found)]
    raise typer.Exit(worst_exit_code(codes))


def _exit_code(dispatch: Dispatch, waited: bool) -> int:
    if waited or dispatch.state is State.GONE:
        return dispatch.exit_code
    # Text that arrived was sent as asked, however soon its turn stops or asks.
    return 0 if dispatch.delivered else dispatch.exit_code


def _as_list(found: Dispatch | list[Dispatch]) -> list[Dispatch]:
    return found if isinstance(found, list) else [found]


def warn(found: Sequence[Dispatch]) -> None:
    """Print the dispatches' warnings, each only once."""
    warnings: list[str] = []
    for dispatch in found:
        warnings += dispatch.warnings
    say_warnings(dict.fromkeys(warnings))


def describe(dispatch: Dispatch) -> str:
    """Return a dispatch in full: its state, what it asks or lacks, and its last reply."""
    lines = [f"{dispatch.id}: {dispatch.state} ({', '.join(_facts(dispatch))})"]
    if dispatch.detail:
        lines.append(dispatch.detail)
    if dispatch.dialog:
        for number, option in enumerate(dispatch.dialog.options, 1):
            lines.append(f"  {number}. {option}")
    lines += [f"{result} ({result.seconds} s)" for result in dispatch.checks if result.passed]
    if dispatch.verdict:
        lines.append(f"verdict: {dispatch.verdict}")
    if dispatch.output_path and dispatch.state is State.DONE:
        lines.append(f"output: {dispatch.output_path}")
    if dispatch.reply:
        lines += ["", dispatch.reply]
    return "\n".join(lines)


def _facts(dispatch: Dispatch) -> list[str]:
    facts = [f"turn {dispatch.turn}"]
    if dispatch.pane:
        where = f" on {dispatch.host}" if dispatch.host else ""
        facts.append(f"{dispatch.runtime} in pane {dispatch.pane}{where}")
    if dispatch.commits == 1:
        facts.append("1 commit")
    elif dispatch.commits:
        facts.append(f"{dispatch.commits} commits")
    return facts + _flags(dispatch)


def _flags(dispatch: Dispatch) -> list[str]:
    """Return what is unusual about a dispatch, in a word or two each."""
    if not dispatch.has_pane:
        return []
    flags = {
        "unreachable": not dispatch.reachable,
        "not gated": not dispatch.gated,
        "overridden": dispatch.overridden,
        "no fence": not dispatch.fenced,
        "uncommitted changes": dispatch.dirty and not dispatch.output_path,
        "timed out": dispatch.timed_out,
    }
    return [flag for flag, applies in flags.items() if applies]


def overview(found: Sequence[Dispatch]) -> str:
    """Return the table that `status` prints."""
    if not found:
        return NOTHING_LIVE
    return fit_terminal(table([HEADINGS, *rows(found)]))


def rows(found: Sequence[Dispatch]) -> list[list[str]]:
    """Return the cells under `HEADINGS`, with the dispatches that need a person first."""
    by_need = sorted(found, key=lambda dispatch: _NEEDS_A_PERSON_FIRST.index(dispatch.state))
    return [_row(dispatch) for dispatch in by_need]


def _row(dispatch: Dispatch) -> list[str]:
    return [
        dispatch.id,
        dispatch.state,
        str(dispatch.turn),
        f"{dispatch.host}:{dispatch.pane or '-'}" if dispatch.host else dispatch.pane or "-",
        str(dispatch.commits),
        _duration(dispatch.quiet_s),
        _notes(dispatch),
    ]


def _notes(dispatch: Dispatch) -> str:
    notes = _flags(dispatch)
    if dispatch.detail:
        notes.append(dispatch.detail)
    elif reply := one_line(dispatch.reply or ""):
        notes.append(reply[:_REPLY_IN_A_ROW])
    return one_line("; ".join(notes))


def _duration(seconds: float) -> str:
    if seconds < 2 * _MINUTE_S:
        return f"{seconds:.0f}s"
    if seconds < 2 * _HOUR_S:
        return f"{seconds / _MINUTE_S:.0f}m"
    return f"{seconds / _HOUR_S:.0f}h"
