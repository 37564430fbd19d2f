import json
import shlex
from pathlib import Path
from typing import Annotated

import typer

from dispatcher.brief.schema import json_schema
from dispatcher.cli.output import Json, print_json, say_err, say_out, say_warnings
from dispatcher.commands.new import Draft, new_brief, save
from dispatcher.project import Project

_TICKET_HELP = (
    "A key such as T-1, a Markdown file or a folder of them, or a tracker's JSON. - is stdin, "
    "as for `gh issue list --json number,title,body`."
)


def command(
    source: Annotated[str | None, typer.Argument(metavar="[TICKET]", help=_TICKET_HELP)] = None,
    role: Annotated[
        str | None, typer.Option(help="builder (the default), or any role of the project.")
    ] = None,
    review_of: Annotated[
        str | None, typer.Option("--from", metavar="ID", help="Fill in a review of this dispatch.")
    ] = None,
    ticket: Annotated[str | None, typer.Option(help="The ticket's key, if not the file's name.")] = None,
    spec: Annotated[str | None, typer.Option(help="What to do.")] = None,
    intent: Annotated[str | None, typer.Option("--intent", "--owner-intent", help="Why you want it.")] = None,
    footprint: Annotated[
        list[str] | None, typer.Option(help="A path or glob that may change. Repeatable.")
    ] = None,
    criteria: Annotated[
        list[str] | None, typer.Option(help="What must be true afterwards. Repeatable.")
    ] = None,
    must_pass: Annotated[
        list[str] | None,
        typer.Option(help="A check and its arguments, which the work must pass. Repeatable."),
    ] = None,
    cites: Annotated[list[str] | None, typer.Option(help="The bug's file:line. Repeatable.")] = None,
    inputs: Annotated[
        list[str] | None, typer.Option("--input", help="A file to copy into the worktree. Repeatable.")
    ] = None,
    base: Annotated[str | None, typer.Option(help="Where to start. By default the current branch.")] = None,
    commit: Annotated[str | None, typer.Option(help="The commit to review.")] = None,
    genre: Annotated[str | None, typer.Option(help="By default the role's.")] = None,
    angle: Annotated[str | None, typer.Option(help="A researcher's part of the question.")] = None,
    output_path: Annotated[str | None, typer.Option(help="A file that the agent must write.")] = None,
    dispatch_id: Annotated[str | None, typer.Option("--id", help="By default <role>-<ticket>.")] = None,
    assume_closed: Annotated[
        bool, typer.Option("--assume-closed", help="Take a blocker that is not in the input as closed.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", metavar="FILE", help="Write a new file instead of printing.")
    ] = None,
    schema: Annotated[
        bool, typer.Option("--schema", help="Print this project's JSON Schema for briefs instead.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Start a typed brief, or a backlog from many tickets. What you do not give is left as <set-me>."""
    if schema:
        say_out(json.dumps(json_schema(Project.load()), indent=2))
        return
    given = {
        "ticket": ticket,
        "spec": spec,
        "owner_intent": intent,
        "footprint": footprint,
        "criteria": criteria,
        "must_pass": must_pass,
        "cites": cites,
        "inputs": inputs,
        "base": base,
        "commit": commit,
        "genre": genre,
        "angle": angle,
        "output_path": output_path,
        "dispatch_id": dispatch_id,
    }
    default_role = "reviewer" if review_of else "builder"
    draft = new_brief(role or default_role, source, given, review_of, assume_closed)
    if out:
        save(draft, out)
    _show(draft, out, as_json)


def _show(draft: Draft, out: Path | None, as_json: bool) -> None:
    file = str(out) if out else None
    say_warnings(draft.warnings)
    if as_json:
        print_json({"text": draft.text, "file": file, "unfilled": draft.unfilled, "warnings": draft.warnings})
    elif file:
        verb = "run" if draft.is_backlog else "send"
        next_step = f"run `dispatch-ticket {verb} {shlex.quote(file)}`"
        if draft.unfilled:
            next_step = f"fill in {', '.join(draft.unfilled)}, then {next_step}"
        say_out(file)
        say_err(f"next: {next_step}")
    else:
        say_out(draft.text.removesuffix("\n"))
