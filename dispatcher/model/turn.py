"""A turn: one text given to the agent, and all that is known of what came of it."""

from dataclasses import dataclass, field
from enum import StrEnum

from dispatcher.model.checks import CheckResult, ReviewVerdict, failures
from dispatcher.model.record_entries import Ended
from dispatcher.model.states import Stage, State
from dispatcher.model.usage import Usage


@dataclass
class Verdict:
    """A state, and why the turn is in it."""

    state: State
    detail: str = ""


@dataclass
class Verification:
    """The check of the agent's work that must come before a turn is called `done` or `parked`."""

    claimed: Verdict  # By the agent's word.
    heard_at: float  # That of the progress when it was asked for. Later news needs a new one.
    faults: list[str] | None = None  # None until it has been made.
    review: ReviewVerdict | None = None  # What a reviewer's report says.
    needs_checks: bool = False
    checks: list[CheckResult] | None = None  # None until they have run.
    obstacle: str = ""  # What else keeps the turn from being done, such as a conflict at `land`.
    was_turned_away: bool = False  # It was done, until `land` met that obstacle.
    advice: str = ""  # What the agent is to do about that.
    failed_at_land: list[CheckResult] = field(default_factory=list)
    send_back: bool = False  # The failed checks are to go back to the agent.

    @property
    def awaits_checks(self) -> bool:
        return self.needs_checks and self.checks is None

    @property
    def shortfalls(self) -> list[str]:
        """All that is wrong with the work, as far as that is known."""
        found = [*(self.faults or []), *(str(result) for result in failures(self.checks or []))]
        if self.obstacle:
            found.append(self.obstacle)
        if self.send_back:
            found.append("that is being sent back to the agent")
        return found

    @property
    def verdict(self) -> Verdict:
        """What becomes of the agent's word, once all is known."""
        if self.shortfalls:
            return Verdict(State.INCOMPLETE, "; ".join(self.shortfalls))
        return self.claimed


@dataclass
class Clock:
    """The time that counts against a turn's `time_limit`."""

    earlier_s: float = 0
    running_since: float | None = None

    def seconds(self, now: float) -> float:
        if self.running_since is None:
            return self.earlier_s
        return self.earlier_s + now - self.running_since

    def set_running(self, is_running: bool, now: float) -> None:
        if not is_running:
            self.earlier_s = self.seconds(now)
            self.running_since = None
        elif self.running_since is None:
            self.running_since = now


@dataclass
class Progress:
    """What the agent's record has said of one turn so far. It is stored, so each line is read once."""

    heard_at: float = 0  # When we last found an entry: proof too that the record is being written.
    taken: bool = False  # The text left the composer at our own Enter.
    received: bool = False
    local: bool = False  # The text is a command of the CLI's own, such as `/compact`.
    fault: str = ""  # Why the turn failed at its delivery.
    rejected: bool = False  # No turn ran.
    unknown_command: bool = False
    replied: bool = False
    dropped: bool = False
    reply: str | None = None
    end: Ended | None = None
    resumes_at: float = 0  # The agent is at a usage limit, and goes on by itself at this time.
    sealed: bool = False  # We ended it ourselves: nothing that the agent writes later is of this turn.
    verification: Verification | None = None
    verdict: Verdict | None = None  # What the turn closed with.
    successor: "Successor | None" = None  # Once it is found, the rest of the record is not of this turn.
    usage: Usage | None = None  # The whole dispatch's, up to and with this turn. None if it cannot be known.
    clock: Clock = field(default_factory=Clock)
    over_limit: str = ""  # Why its watcher has set about stopping it.

    @property
    def awaits_receipt(self) -> bool:
        return not self.received and not self.rejected

    @property
    def checks(self) -> list[CheckResult]:
        """The results of the checks that ran on the turn's work as it last stood."""
        verification = self.verification
        if not verification or verification.heard_at != self.heard_at:
            return []
        return verification.checks or []

    @property
    def went_wrong(self) -> bool:
        return self.end is not None and self.end.state is not State.DONE

    @property
    def conclusion(self) -> Verdict | None:
        """The verdict, or until there is one, the agent's own word on how the turn ended."""
        if self.verdict:
            return self.verdict
        if self.fault:
            return Verdict(State.FAILED, self.fault)
        if self.end:
            return Verdict(self.end.state, self.end.detail)
        return None

    @property
    def is_settled(self) -> bool:
        """Whether the turn's state is known, whatever the agent is doing now."""
        return bool(self.verdict or self.fault or self.went_wrong)

    @property
    def returned(self) -> bool:
        """Whether the agent no longer has the text: it says so, or was stopped before the model answered."""
        if self.dropped and not self.fault:
            return True
        stopped_as = State.FAILED if self.over_limit else State.INTERRUPTED
        if self.verdict is None or self.verdict.state is not stopped_as:
            return False
        return self.received and not self.replied and not self.end

    def cut_short(self, detail: str) -> None:
        """End the turn as interrupted, whatever the record goes on to say."""
        self.end = Ended(State.INTERRUPTED, detail)
        self.verdict = None
        self.sealed = True


@dataclass
class Successor:
    """A later turn: typed into the pane, or begun by the agent itself after an error or an interrupt."""

    text: str
    cursor: str
    progress: Progress
    typed_at: float = 0


class Remedy(StrEnum):
    """What `run` does by itself about a dispatch that has got stuck."""

    RESUME = "resume"  # Its agent was gone.
    RESUBMIT = "resubmit"  # Its submit had stalled.
    RETRY = "retry"  # It met an error of the model's API that may pass.
    WAKE = "wake"  # It gave no sign of life, and was interrupted.


@dataclass(frozen=True)
class Attempt:
    """One use of a remedy. It is stored before it is made."""

    remedy: Remedy
    turn: int
    at: float


@dataclass
class Turn:
    token: str  # That of its dispatch's marker.
    number: int
    dispatch_id: str
    cursor: str  # Where reading the agent's record has come to, encoded. Only its runtime looks inside.
    progress: Progress = field(default_factory=Progress)
    gated: bool = True  # False if it was typed straight into the pane.
    stage: Stage = Stage.INTENT
    typed_at: float = 0
    state: State = State.STALLED
    detail: str = ""
    announced: str = ""  # The last state, with its dialog, that counted as a change.
    changed_at: float = 0
    retries_used: int = 0  # How often we have sent its work back since a caller's own turn.
    remedies: tuple[Attempt, ...] = ()  # What else we have tried since then.
    watcher_pid: int | None = None
    revision: int = 0  # Counts its writes, so that a decision made on an old copy is never stored.

    @property
    def is_being_sent_back(self) -> bool:
        verification = self.progress.verification
        return self.state is State.INCOMPLETE and verification is not None and verification.send_back

    @property
    def is_on_the_clock(self) -> bool:
        """Whether its agent is at work, or waits for background work of its own."""
        if self.state is State.PARKED:
            return not self.progress.resumes_at
        return self.state is State.WORKING

    @property
    def needs_watcher(self) -> bool:
        return not self.state.is_over or self.is_being_sent_back
