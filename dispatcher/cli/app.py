"""Finds the command that the arguments name, and runs it."""

import gc
import importlib
import io
import os
import signal
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from dispatcher import __version__
from dispatcher.cli import failures
from dispatcher.cli.output import say_out
from dispatcher.model.errors import BadInput, Interrupted, explaining_os_errors

# In the order of `--help`. Each is a module of this package.
VERBS = (
    "new",
    "lint",
    "render",
    "send",
    "run",
    "fleet",
    "orchestrate",
    "wait",
    "status",
    "peek",
    "log",
    "diff",
    "attach",
    "say",
    "answer",
    "interrupt",
    "resubmit",
    "resume",
    "check",
    "land",
    "close",
    "prune",
    "audit",
    "init",
    "doctor",
    "demo",
)


def main() -> None:
    """Run `dispatch-ticket`, and exit."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")
    # So that a terminated `send` undoes its work, as an interrupted one does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    exit_code = run(sys.argv[1:])
    _drop_unwritable_output()
    # Python would search every object for garbage as it exits, which `lint` has no time for.
    gc.freeze()
    sys.exit(exit_code)


def run(arguments: list[str]) -> int:
    """Run a command, report its failure if it fails, and return its exit code."""
    folders, arguments = _split_folders(arguments)
    arguments = arguments or ["--help"]
    verb = arguments[0] if arguments[0] in VERBS else None
    try:
        with explaining_os_errors():
            for folder in folders:
                _enter(folder)
            return _invoke(verb, arguments)
    except (Exception, KeyboardInterrupt) as error:
        return failures.report(error, verb, as_json=_wants_json(arguments))


def _split_folders(arguments: list[str]) -> tuple[list[str], list[str]]:
    """Return the folder of each leading `-C`, and the other arguments.

    This is not left to typer, because the verb must be known before anything is imported.
    """
    folders = []
    while len(arguments) > 1 and arguments[0] == "-C":
        folders.append(arguments[1])
        arguments = arguments[2:]
    return folders, arguments


def _enter(folder: str) -> None:
    """Go on as if we had been started in this folder. As for git, an empty name changes nothing."""
    if not folder:
        return
    try:
        os.chdir(folder)
    except OSError as error:
        raise BadInput(f"cannot change to {folder!r}: {error.strerror}; give -C a folder") from None
    os.environ["PWD"] = os.getcwd()


def _invoke(verb: str | None, arguments: list[str]) -> int:
    # Only the verb being run is imported, which keeps `lint` quick. Help and completion need them all.
    app = _app_of([verb] if verb else VERBS)
    exit_code = typer.main.get_command(app).main(arguments, "dispatch-ticket", standalone_mode=False)
    if exit_code == Interrupted.exit_code:
        raise Interrupted  # typer has turned a Ctrl-C into this code.
    return exit_code if isinstance(exit_code, int) else 0


def _app_of(verbs: Sequence[str]) -> typer.Typer:
    app = typer.Typer(add_completion=len(verbs) > 1, rich_markup_mode=None)
    app.callback()(_root)
    for verb in verbs:
        module = importlib.import_module(f"dispatcher.cli.{verb}")
        app.command(verb)(module.command)
    return app


def _wants_json(arguments: list[str]) -> bool:
    """Return whether `--json` is among the options, even if the arguments cannot be parsed."""
    if "--" in arguments:
        arguments = arguments[: arguments.index("--")]
    return "--json" in arguments


def _drop_unwritable_output() -> None:
    """Discard what a closed pipe or a full disk did not take, or Python would complain of it at exit."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _show_version(wanted: bool) -> None:
    if wanted:
        say_out(f"dispatch-ticket {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
    folders: Annotated[
        list[str] | None, typer.Option("-C", metavar="DIR", help="Run as if started in DIR, as git does.")
    ] = None,
) -> None:
    """Hand tickets to coding agents in tmux: checked, delivered once, watched.

    Start with `new`, then `send`, `wait` and `land`, or `run` for a whole backlog.
    `demo` shows it all, with no account.
    """
    for folder in folders or ():  # Only a spelling such as `-CDIR` is left by now.
        _enter(folder)
