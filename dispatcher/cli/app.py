"""Runs a command, and is the one place that turns a failure into a message and an exit code."""

import io
import signal
import sys
from collections.abc import Callable, Mapping
from typing import Annotated

import typer

from dispatcher import __version__
from dispatcher.cli.output import finding_json, print_json, say_err, say_out
from dispatcher.model.errors import BadInput, DispatchError, explaining_os_errors

INTERRUPTED = 130
BROKEN_PIPE = 141


def _show_version(wanted: bool) -> None:
    if wanted:
        say_out(f"dispatch-ticket {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Hand tickets to coding agents in tmux: checked, delivered once, watched.

    Start with `new`, then `send`, `wait` and `close`. `demo` shows it all, with no account.
    """


def run(commands: Mapping[str, Callable[..., None]], arguments: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")
    # So that a terminated `send` undoes its work, as an interrupted one does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    app = typer.Typer(add_completion=len(commands) > 1, rich_markup_mode=None)
    app.callback()(_root)
    for verb, command in commands.items():
        app.command(verb)(command)
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments
    as_json = "--json" in options
    try:
        with explaining_os_errors():
            code = typer.main.get_command(app).main(
                arguments or ["--help"], "dispatch-ticket", standalone_mode=False
            )
    except DispatchError as error:
        return _report(error, as_json)
    except (KeyboardInterrupt, typer.Abort):
        code = INTERRUPTED
    except BrokenPipeError:
        return BROKEN_PIPE
    except Exception as error:
        # A usage error's class is click's or typer's own, depending on typer's version.
        if not hasattr(error, "format_message"):
            raise
        verb = f" {arguments[0]}" if len(commands) == 1 else ""
        return _report(BadInput(f"{error.format_message()} See `dispatch-ticket{verb} --help`."), as_json)
    if code == INTERRUPTED:
        _report(DispatchError("interrupted; `dispatch-ticket status` shows what stands"), as_json)
    return code if isinstance(code, int) else 0


def _report(error: DispatchError, as_json: bool) -> int:
    if as_json:
        findings, warnings = ([*map(finding_json, found)] for found in (error.findings, error.warnings))
        print_json({"error": error.message, "findings": findings, "warnings": warnings})
    else:
        for warning in error.warnings:
            say_err(f"warning: {warning}")
        say_err(str(error))
    return error.exit_code
