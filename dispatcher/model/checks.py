"""What a role owes, and what came of the project's checks."""

from dataclasses import dataclass
from enum import StrEnum


class Delivers(StrEnum):
    COMMITS = "commits"
    REPLY = "reply"


class ReviewVerdict(StrEnum):
    READY = "ready"
    CHANGES = "changes"


@dataclass
class CheckResult:
    name: str  # With its arguments, for an entry of `must_pass`.
    passed: bool
    seconds: float
    log: str
    problem: str = ""  # How it failed, such as "failed with exit 1".
    is_set_up_fault: bool = False  # Its command could not be run, which says nothing of the work.
    has_edited: bool = False  # It failed for changing tracked files, whatever its exit code.

    def __str__(self) -> str:
        if self.passed:
            return f"the check `{self.name}` passed"
        return f"the check `{self.name}` {self.problem}; see {self.log}"

    def as_json(self) -> dict[str, object]:
        return {"name": self.name, "passed": self.passed, "seconds": self.seconds, "log": self.log}


def failures(results: list[CheckResult]) -> list[CheckResult]:
    return [result for result in results if not result.passed]
