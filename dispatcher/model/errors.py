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
        place = ":".join(str(part) for part in (self.file, self.line) if part)
        return f"{place + ': ' if place else ''}{self.rule}: {self.message}"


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


class Stalled(DispatchError):
    """An earlier turn has no receipt yet."""

    exit_code = 4


class TurnFailed(DispatchError):
    """The agent is gone, or would not run the command."""

    exit_code = 5


def summary_of(error: Exception) -> str:
    """Return an error's words without what another program printed, so that they may be stored."""
    return error.summary if isinstance(error, DispatchError) else str(error)


def refusal(findings: Sequence[Finding], warnings: Sequence[Finding] = (), outcome: str = "") -> Refused:
    count = f"{len(findings)} finding{'' if len(findings) == 1 else 's'}"
    return Refused(f"refused: {count}. {outcome}".rstrip(), findings, warnings)


@contextlib.contextmanager
def explaining_os_errors() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else error.strerror or error
        raise BadInput(f"{cause}; fix that, then `dispatch-ticket status` shows what stands") from error
