"""Which of the project's checks are to be run, and with which arguments."""

import shlex
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from dispatcher.model.errors import BadInput

if TYPE_CHECKING:
    from dispatcher.project import Config


class Job(NamedTuple):
    """One run of one check."""

    check: str
    command: str
    arguments: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return shlex.join([self.check, *self.arguments])


def demanded(config: "Config", must_pass: Iterable[str]) -> list[Job]:
    """Return the jobs of a brief's `must_pass`. Their commands come from the config alone."""
    jobs = []
    for entry in must_pass:
        name, *arguments = shlex.split(entry)
        if name not in config.checks:
            raise BadInput(f"the brief must pass the check {name!r}, which the config has lost; put it back")
        jobs.append(Job(name, config.checks[name].run, tuple(arguments)))
    return jobs


def for_landing(config: "Config", must_pass: Iterable[str]) -> list[Job]:
    """Return every check, each once. Those of `must_pass` come first, being the narrowest."""
    whole = [Job(check.name, check.run) for check in config.checks.values()]
    return list(dict.fromkeys(demanded(config, must_pass) + whole))


def for_a_turn(config: "Config", must_pass: Iterable[str]) -> list[Job]:
    """Return the same, less those that are left to `land`."""
    return [job for job in for_landing(config, must_pass) if not config.checks[job.check].is_left_to_land]
