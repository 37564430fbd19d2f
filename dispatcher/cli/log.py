import textwrap
from datetime import datetime
from typing import Annotated

import msgspec
import typer

from dispatcher.cli.output import Json, print_json, say_out, table
from dispatcher.commands.log import log
from dispatcher.model.history import Log, LoggedDispatch, LoggedTurn
from dispatcher.model.usage import Usage
from dispatcher.reading import moments
from dispatcher.system.printable import escape_controls

_UNKNOWN = "-"


def command(
    dispatch_id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="Show each turn of this dispatch.")
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="WHEN", help=f"Only those active since then: {moments.EXAMPLES}.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show what dispatches were told, did and cost, closed ones included."""
    found = log(dispatch_id, since=since)
    if as_json:
        print_json(_as_json(found))
    elif not found.dispatches:
        say_out("No dispatches." if since is None else "No dispatches since then.")
    elif dispatch_id is None:
        say_out(_table(found))
    else:
        say_out("\n\n".join(map(_in_full, found.dispatches)))


def _as_json(found: Log) -> object:
    value = msgspec.to_builtins(found)
    for dispatch, as_json in zip(found.dispatches, value["dispatches"], strict=True):
        for index, turn in enumerate(dispatch.turns or []):
            as_json["turns"][index]["checks"] = [result.as_json() for result in turn.checks]
    return value


def _table(found: Log) -> str:
    rows = [["ID", "STARTED", "OUTCOME", "TURNS", "TIME", "COMMITS", "INPUT", "OUTPUT", "CACHED"]]
    for one in found.dispatches:
        commits = _UNKNOWN if one.commits is None else str(one.commits)
        figures = [str(one.turn), _duration(one.seconds), commits, *_tokens(one.usage)]
        rows.append([one.id, _local(one.started_at), one.outcome, *figures])
    totals = found.totals
    turns = sum(one.turn for one in found.dispatches)
    figures = [str(turns), _duration(totals.seconds), str(totals.commits), *_tokens(totals.usage)]
    rows.append([f"{totals.dispatches} in all", "", "", *figures])
    return table(rows)


def _in_full(dispatch: LoggedDispatch) -> str:
    facts = {
        "ticket": dispatch.ticket,
        "role": dispatch.role,
        "runtime": dispatch.runtime,
        "branch": dispatch.branch,
        "started": _local(dispatch.started_at),
        "closed": _local(dispatch.closed_at) if dispatch.closed_at else None,
        "time": _duration(dispatch.seconds),
        "commits": dispatch.commits,
        "landed": dispatch.landed,
    }
    if dispatch.usage:
        facts["tokens"] = "{} input, {} output, {} cached".format(*_tokens(dispatch.usage))
    lines = [f"{dispatch.id}: {dispatch.outcome}"]
    lines += [_fact(name, value) for name, value in facts.items() if value is not None]
    for turn in dispatch.turns or []:
        lines += ["", *_turn_lines(turn)]
    return "\n".join(lines)


def _turn_lines(turn: LoggedTurn) -> list[str]:
    heading = [f"turn {turn.turn}: {turn.state}"]
    if turn.started_at:
        heading.append(_local(turn.started_at))
    if turn.seconds is not None:
        heading.append(_duration(turn.seconds))
    if not turn.gated and turn.text:
        heading.append("not through the gate")
    lines = [", ".join(heading)]
    if turn.text:
        lines += ["  text:", _quoted(turn.text)]
    if turn.reply:
        lines += ["  reply:", _quoted(turn.reply)]
    if turn.detail:
        lines.append(_fact("detail", turn.detail))
    if turn.verdict:
        lines.append(_fact("verdict", turn.verdict))
    lines += [_fact("check", result) for result in turn.checks]
    if turn.transcript:
        lines.append(_fact("transcript", turn.transcript))
    return lines


def _fact(name: str, value: object) -> str:
    on_one_line = str(value).replace("\n", " ")
    return f"  {name}: {on_one_line}"


def _quoted(text: str) -> str:
    """Mark each line, so that none of an agent's can pass for one of ours."""
    return textwrap.indent(escape_controls(text).rstrip("\n"), "  | ", lambda line: True)


def _tokens(usage: Usage | None) -> list[str]:
    if not usage:
        return [_UNKNOWN] * 3
    return [f"{count:,}" for count in (usage.input_tokens, usage.output_tokens, usage.cached_tokens)]


def _local(moment: str) -> str:
    return f"{datetime.fromisoformat(moment).astimezone():%Y-%m-%d %H:%M}"


def _duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours}h{minutes:02}m"
    return f"{minutes}m{seconds:02}s" if minutes else f"{seconds}s"
