from typing import Annotated

import typer

from dispatcher.cli.output import Json, finding_json, print_json, say_err, say_out
from dispatcher.commands.lint import lint_files
from dispatcher.model.errors import Refused, refusal


def command(
    briefs: Annotated[
        list[str], typer.Argument(help="Text briefs, typed briefs or fleet files; - is stdin.")
    ],
    fix: Annotated[
        bool,
        typer.Option("--fix", help="In text briefs, add what can be derived and refresh stale snippets."),
    ] = False,
    as_json: Json = False,
) -> None:
    """Run the gate on briefs, without sending them."""
    result = lint_files(briefs, fix)
    error = refusal(result.findings).message if result.findings else None
    if as_json:
        findings, warnings = ([*map(finding_json, found)] for found in (result.findings, result.warnings))
        report = {"findings": findings, "warnings": warnings, "fixed": result.fixed}
        print_json({"error": error, **report} if error else report)
    else:
        lines = [f"fixed {name}" for name in result.fixed]
        lines += [f"warning: {warning}" for warning in result.warnings]
        lines += map(str, result.findings)
        if not error:
            lines.append(f"ok: {result.briefs} {'brief passes' if result.briefs == 1 else 'briefs pass'}")
        say_out("\n".join(lines))
        if error:
            say_err(error)
    if error:
        raise typer.Exit(Refused.exit_code)
