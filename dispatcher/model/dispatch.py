"""A dispatch as callers see it. Each field is a key of the JSON, and is listed in docs/commands.md."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from typing import Any

from dispatcher.model.checks import CheckResult, ReviewVerdict
from dispatcher.model.dialogs import Dialog
from dispatcher.model.states import State
from dispatcher.model.usage import Usage

TIMED_OUT = 7
_WENT_WRONG = 5
_EXIT_CODES = {
    State.DONE: 0,
    State.WORKING: 0,
    State.CHECKING: 0,
    State.STALLED: 4,
    State.BLOCKED: 6,
    State.PARKED: 6,
}
_MOST_URGENT_FIRST = (_WENT_WRONG, 6, 4, TIMED_OUT, 3, 2, 1, 0)


@dataclass
class Dispatch:
    """`lifecycle/reports.py` fills it in."""

    id: str
    state: State
    turn: int
    gated: bool
    pane: str | None
    runtime: str | None
    marker: str
    worktree: str
    branch: str | None
    base: str | None
    base_commit: str | None
    ticket: str | None = None
    host: str | None = None  # None for this machine.
    reachable: bool = True  # If not, this is the last that its host has told.
    watcher_pid: int | None = None
    reply: str | None = None
    detail: str = ""
    commits: int = 0
    dirty: bool = False
    quiet_s: float = 0
    dialog: Dialog | None = None
    fenced: bool = False
    overridden: bool = False
    footprint: tuple[str, ...] = ()
    output_path: str | None = None
    attach: str | None = None
    warnings: tuple[str, ...] = ()
    checks: tuple[CheckResult, ...] = ()
    retrying: bool = False  # The turn is incomplete, and is being sent back to the agent.
    verdict: ReviewVerdict | None = None  # A reviewer's.
    landed: str | None = None  # The commit, in what `land` returns and in the notice of a landing.
    pull_request: str | None = None  # Its address, once `land --pr` has opened one.
    timed_out: bool = False
    resumes_at: str | None = None  # When a turn that is parked at a usage limit will go on.
    delivered: bool = False  # The turn's text has arrived whole, whatever came of it.
    usage: Usage | None = None  # The tokens of all its turns so far, if they are known.

    @property
    def has_pane(self) -> bool:
        """False for one that was rolled back, closed, or never launched."""
        return self.attach is not None

    @property
    def exit_code(self) -> int:
        """The exit code of a `wait` that returns this."""
        if self.timed_out:
            return TIMED_OUT
        return _EXIT_CODES.get(self.state, _WENT_WRONG)

    def as_json(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        if self.dialog:
            values["dialog"] = self.dialog.as_json()
        if self.usage:
            values["usage"] = asdict(self.usage)
        values["checks"] = [result.as_json() for result in self.checks]
        return values


# A dispatch, as the Python API takes one: by its id, or as an earlier call returned it.
Ref = str | Dispatch


def id_of(ref: Ref) -> str:
    return ref if isinstance(ref, str) else ref.id


def worst_exit_code(codes: Iterable[int]) -> int:
    return min(codes, key=_MOST_URGENT_FIRST.index, default=0)
