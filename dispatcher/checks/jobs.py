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
    """Return each job once, in the config's order, since a check may need what an earlier one makes.

    The entries of `must_pass` come just before their whole check, being narrower.
    """
    narrow = demanded(config, must_pass)
    jobs = []
    for check in config.checks.values():
        jobs += [job for job in narrow if job.check == check.name]
        jobs.append(Job(check.name, check.run))
    return list(dict.fromkeys(jobs))


def for_a_turn(config: "Config", must_pass: Iterable[str]) -> list[Job]:
    """Return the same, less those that are left to `land`."""
    return [job for job in for_landing(config, must_pass) if not config.checks[job.check].is_left_to_land]
