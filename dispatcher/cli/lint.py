from typing import Annotated

import typer

from dispatcher.cli.output import Json, findings_json, print_json, say_err, say_out
from dispatcher.commands.lint import Linted, lint_files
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
    if as_json:
        _print_as_json(result)
    else:
        _print_as_text(result)
    if result.findings:
        raise typer.Exit(Refused.exit_code)


def _print_as_json(result: Linted) -> None:
    report: dict[str, object] = {}
    if result.findings:
        report["error"] = refusal(result.findings).message
    report["findings"] = findings_json(result.findings)
    report["warnings"] = findings_json(result.warnings)
    report["fixed"] = result.fixed
    print_json(report)


def _print_as_text(result: Linted) -> None:
    for name in result.fixed:
        say_out(f"fixed {name}")
    for warning in result.warnings:
        say_out(f"warning: {warning}")
    if result.findings:
        say_out("\n".join(map(str, result.findings)))
        say_err(refusal(result.findings).message)
    elif result.briefs == 1:
        say_out("ok: 1 brief passes")
    else:
        say_out(f"ok: {result.briefs} briefs pass")
