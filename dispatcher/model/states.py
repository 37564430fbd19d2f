"""The states of a turn."""

from enum import IntEnum, StrEnum


class State(StrEnum):
    """docs/delivery.md says what each one means."""

    STALLED = "stalled"
    WORKING = "working"
    BLOCKED = "blocked"
    PARKED = "parked"
    CHECKING = "checking"
    DONE = "done"
    INCOMPLETE = "incomplete"
    FAILED = "failed"
    INTERRUPTED = "interrupted"
    GONE = "gone"

    @property
    def is_running(self) -> bool:
        return self in (State.WORKING, State.BLOCKED)

    @property
    def is_over(self) -> bool:
        return self not in (State.STALLED, State.WORKING, State.BLOCKED, State.PARKED, State.CHECKING)


class Stage(IntEnum):
    """How far the typing of a turn has come. Each is recorded before the step that it names."""

    INTENT = 0
    PASTE = 1
    SUBMIT = 2
