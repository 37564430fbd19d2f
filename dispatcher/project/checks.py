"""The config's `checks`: the project's own commands, which a turn's work must pass."""

import os
from enum import StrEnum
from typing import NamedTuple

from dispatcher.project.section import Section

DEFAULT_TIMEOUT_S = 1800
DEFAULT_RETRIES = 2
DEFAULT_AT_ONCE = max((os.cpu_count() or 1) // 2, 1)


class When(StrEnum):
    TURN = "turn"  # At each turn's end, and when the work lands.
    LAND = "land"  # Only when it lands.


class Combining(StrEnum):
    """How `land` puts a branch's commits on the target."""

    REBASE = "rebase"
    SQUASH = "squash"


class Check(NamedTuple):
    name: str
    run: str
    at: When = When.TURN

    @property
    def is_left_to_land(self) -> bool:
        return self.at is When.LAND

    @property
    def takes_arguments(self) -> bool:
        return any(word in self.run for word in ("$@", "${@", "$*", "$1", "${1"))


def read_checks(config: Section) -> dict[str, Check]:
    """Read each check, which is a command, or `run` and `at` below its name."""
    checks = {}
    for name, settings in config.named("checks", ["run", "at"], short_for="run"):
        run = settings.text("run")
        if not run:
            raise settings.error("run", f"the check {name!r} has no command; give it one, or remove it")
        checks[name] = Check(name, run, When(settings.choice("at", list(When), When.TURN)))
    return checks
