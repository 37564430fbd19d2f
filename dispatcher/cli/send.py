from typing import Annotated

import typer

from dispatcher.brief.load import read_source
from dispatcher.cli import dispatches
from dispatcher.cli.options import (
    NoSubmit,
    ReceiptTimeout,
    Restart,
    Runtime,
    Socket,
    Timeout,
    Wait,
    WhenReady,
)
from dispatcher.cli.output import Json, findings_json, print_json, say_err, say_out, say_warnings
from dispatcher.commands import send as sending
from dispatcher.lifecycle.plan import Options
from dispatcher.model.dispatch import Dispatch


def command(
    brief: Annotated[str, typer.Argument(help="A text or typed brief; - is stdin.", show_default=False)],
    pane: Annotated[
        str | None,
        typer.Option(
            metavar="T", help="A pane that runs an agent. Without it, a worktree and an agent are made."
        ),
    ] = None,
    host: Annotated[
        str | None, typer.Option(metavar="NAME", help="Run it on this host of the config, over ssh.")
    ] = None,
    wait: Wait = False,
    timeout: Timeout = None,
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
    restart: Restart = False,
    receipt_timeout: ReceiptTimeout = None,
    when_ready: WhenReady = 0,
    socket: Socket = None,
    as_json: Json = False,
) -> None:
    """Gate a brief, deliver it once, and watch its turn."""
    source = read_source(brief)
    if dry_run:
        options = Options(pane, runtime, socket, fresh, override=override, restart=restart)
        _show_preview(sending.dry_run(source, options, host), as_json)
        return

    def say_where(sent: Dispatch) -> None:
        if pane is None and sent.has_pane and not as_json:
            place = f"{sent.host}:{sent.worktree}" if sent.host else sent.worktree
            say_err(f"launched {sent.id} in {place}\nattach with: {sent.attach}")

    result = sending.send(
        source,
        pane=pane,
        host=host,
        runtime=runtime,
        socket=socket,
        fresh=fresh,
        restart=restart,
        submit=not no_submit,
        override=override,
        receipt_timeout=receipt_timeout,
        when_ready=when_ready,
        wait=wait,
        timeout=timeout,
        on_sent=say_where,
    )
    dispatches.finish(result, as_json, wait)


def _show_preview(preview: sending.Preview, as_json: bool) -> None:
    if as_json:
        warnings = findings_json(preview.warnings)
        print_json(vars(preview) | {"dry_run": True, "findings": [], "warnings": warnings})
        return
    say_out(preview.text)
    say_warnings(preview.warnings)
    where = f"a new {preview.runtime} in {preview.worktree}"
    if preview.pane:
        where = f"{preview.runtime} in pane {preview.pane}"
    say_err(f"dry run: {preview.id} passes, and would go to {where}. Nothing was sent.")
