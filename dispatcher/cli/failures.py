"""The one place that turns a command's failure into a message and an exit code."""

import contextlib
from pathlib import Path

import typer

from dispatcher.cli.output import findings_json, one_line, print_json, say_err, say_warnings
from dispatcher.model.errors import BadInput, DispatchError, Interrupted, Unexpected
from dispatcher.store.folders import state_dir
from dispatcher.system import error_log
from dispatcher.system.git import Repo

_BROKEN_PIPE = 141
_LONGEST_CAUSE = 200


def report(error: BaseException, verb: str | None, as_json: bool) -> int:
    """Tell the user what went wrong, and return the exit code."""
    if isinstance(error, BrokenPipeError):
        return _BROKEN_PIPE
    command = f"dispatch-ticket {verb}" if verb else "dispatch-ticket"
    failure = _explain(error, command)
    # If even this cannot be written, the exit code still tells.
    with contextlib.suppress(OSError):
        _print(failure, as_json)
    return failure.exit_code


def _explain(error: BaseException, command: str) -> DispatchError:
    if isinstance(error, DispatchError):
        return error
    if isinstance(error, (KeyboardInterrupt, typer.Abort)):
        return Interrupted()
    # A usage error's class is click's or typer's own, depending on typer's version.
    if hasattr(error, "format_message"):
        return BadInput(f"{error.format_message()} See `{command} --help`.")
    return _log_unexpected(error, command)


def _log_unexpected(error: BaseException, command: str) -> Unexpected:
    """Write the traceback to the log, and return an error of one line that says where it is."""
    log = error_log.try_record(_state_dir_here(), f"running `{command}`", error)
    where = f"the details are in {log}" if log else "no log could be written"
    cause = one_line(repr(error))[:_LONGEST_CAUSE]
    return Unexpected(f"unexpected error: {cause}; `dispatch-ticket status` shows what stands, and {where}")


def _state_dir_here() -> Path | None:
    try:
        return state_dir(Repo.discover())
    except Exception:
        return None  # We are outside a repository, or finding it is the very thing that failed.


def _print(error: DispatchError, as_json: bool) -> None:
    if as_json:
        print_json(
            {
                "error": error.message,
                "findings": findings_json(error.findings),
                "warnings": findings_json(error.warnings),
            }
        )
    else:
        say_warnings(error.warnings)
        say_err(str(error))
