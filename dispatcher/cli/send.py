from typing import Annotated

import typer

from dispatcher.brief.load import Source, read_source
from dispatcher.cli import dispatches
from dispatcher.cli.options import NoSubmit, ReceiptTimeout, Runtime, Socket, Wait, WhenReady
from dispatcher.cli.output import Json, finding_json, print_json, say_err, say_out
from dispatcher.commands.send import Options, dispatch
from dispatcher.lifecycle.context import open_desk
from dispatcher.project import Project


def command(
    brief: Annotated[str, typer.Argument(help="A text or typed brief; - is stdin.", show_default=False)],
    pane: Annotated[
        str | None,
        typer.Option(
            metavar="T", help="A pane that runs an agent. Without it, a worktree and an agent are made."
        ),
    ] = None,
    wait: Wait = False,
    no_submit: NoSubmit = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check, and print what would be pasted.")
    ] = False,
    override: Annotated[
        str | None, typer.Option(metavar="REASON", help="Send despite findings: for a person, on the record.")
    ] = None,
    runtime: Runtime = None,
    fresh: Annotated[
        bool,
        typer.Option(
            "--fresh", help="Move the pane's worktree to the new branch, and clear its conversation."
        ),
    ] = False,
    receipt_timeout: ReceiptTimeout = None,
    when_ready: WhenReady = 0,
    socket: Socket = None,
    as_json: Json = False,
) -> None:
    """Gate a brief, deliver it once, and watch its turn."""
    options = Options(pane, runtime, socket, fresh, not no_submit, override, receipt_timeout, when_ready)
    source = read_source(brief)
    if dry_run:
        _show_plan(source, options, as_json)
        return
    project = Project.load()
    with open_desk(project.repo) as desk:
        sent = dispatch(desk, project, source, options)
        if pane is None and sent.is_seated and not as_json:
            say_err(f"launched {sent.id} in {sent.worktree}\nattach with: {sent.attach}")
        if wait:
            from dispatcher.commands.wait import wait_after

            sent = wait_after(desk, sent)
    dispatches.finish(sent, as_json, wait)


def _show_plan(source: Source, options: Options, as_json: bool) -> None:
    from dispatcher.lifecycle.dry_run import dry_run

    plan = dry_run(source, options)
    if as_json:
        print_json(
            plan._asdict()
            | {"dry_run": True, "findings": [], "warnings": [*map(finding_json, plan.warnings)]}
        )
        return
    say_out(plan.text)
    for warning in plan.warnings:
        say_err(f"warning: {warning}")
    where = f"{plan.runtime} in pane {plan.pane}" if plan.pane else f"a new {plan.runtime} in {plan.worktree}"
    say_err(f"dry run: {plan.id} passes, and would go to {where}. Nothing was sent.")
