"""What can go wrong, and the exit code that each kind has."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple


class Finding(NamedTuple):
    """One thing wrong with a brief. The message includes the fix."""

    rule: str
    message: str
    line: int | None = None
    file: str | None = None

    def __str__(self) -> str:
        text = f"{self.rule}: {self.message}"
        place = ":".join(str(part) for part in (self.file, self.line) if part)
        return f"{place}: {text}" if place else text


class DispatchError(Exception):
    """A failure whose message names the cause and the next step.

    What another program printed may hold a secret, so it is given apart, as `output`. `message` and `str()`
    include it, and are for the caller. `summary` does not, and is the one to log or store.
    """

    exit_code = 2

    def __init__(
        self,
        summary: str,
        findings: Sequence[Finding] = (),
        warnings: Sequence[Finding] = (),
        *,
        output: str = "",
    ) -> None:
        self.summary = summary
        self.output = output
        self.message = f"{summary}. It said: {output}" if output else summary
        super().__init__(self.message)
        self.findings = tuple(findings)
        self.warnings = tuple(warnings)

    def __str__(self) -> str:
        return "\n".join([*map(str, self.findings), self.message])


class Refused(DispatchError):
    """The gate, a claim or a guard said no. Nothing changed."""

    exit_code = 1


class BadInput(DispatchError):
    """Usage, config or unreadable input."""

    exit_code = 2


class PaneNotReady(DispatchError):
    """The pane cannot take text now. Nothing was typed."""

    exit_code = 3


class Unreachable(DispatchError):
    """A host cannot be reached. Nothing was asked of it."""

    exit_code = 3


class ConnectionLost(Unreachable):
    """A host was asked for something, and it is unknown what came of that."""

    exit_code = 4


class Stalled(DispatchError):
    """An earlier turn has no receipt yet."""

    exit_code = 4


class TurnFailed(DispatchError):
    """The agent is gone, or would not run the command."""

    exit_code = 5


class Unexpected(DispatchError):
    """A fault of our own, whose traceback is in the log. Only the command line makes one."""

    exit_code = 70


class Interrupted(DispatchError):
    """Ctrl-C, or a signal to end. Only the command line makes one."""

    exit_code = 130

    def __init__(self) -> None:
        super().__init__("interrupted; `dispatch-ticket status` shows what stands")


def summary_of(error: Exception) -> str:
    """Return an error's words without what another program printed, so that they may be stored."""
    return error.summary if isinstance(error, DispatchError) else str(error)


def refusal(findings: Sequence[Finding], warnings: Sequence[Finding] = (), outcome: str = "") -> Refused:
    """Return the error for a brief that has findings. `outcome` says what state things are in."""
    count = "1 finding" if len(findings) == 1 else f"{len(findings)} findings"
    return Refused(f"refused: {count}. {outcome}".rstrip(), findings, warnings)


@contextlib.contextmanager
def explaining_os_errors() -> Iterator[None]:
    """Turn an error of the system, such as a full disk, into one that names the file and the next step."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        cause = error.strerror or str(error)
        if error.filename:
            cause = f"{error.filename}: {cause}"
        raise BadInput(f"{cause}; fix that, then `dispatch-ticket status` shows what stands") from error
