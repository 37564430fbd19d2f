"""The steps that are being taken, each in a thread, so that none holds up the others."""

import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from dispatcher.backlog.steps import Step
from dispatcher.gate.claims import CLAIM, OVERLAP
from dispatcher.hosts.exchange import NotSetUp
from dispatcher.lifecycle import launch
from dispatcher.lifecycle.context import Context, open_context
from dispatcher.model.errors import DispatchError, Unreachable
from dispatcher.project import Project
from dispatcher.store.folders import log_error
from dispatcher.system.git import Repo
from dispatcher.workspace import preparation


@dataclass
class Report:
    """What came of a job."""

    warnings: list[str] = field(default_factory=list)
    problems: dict[str, str] = field(default_factory=dict)  # By ticket.
    is_hopeless: bool = False  # Another try would end in the same way.
    is_a_hosts_fault: bool = False  # It is then no try of the ticket's.
    passed_trees: list[str] = field(default_factory=list)
    failed_trees: dict[str, str] = field(default_factory=dict)  # Each with the check that it fails.


Work = Callable[[Context, Project], Report]


@dataclass
class Job:
    steps: Mapping[str, Step]  # By ticket. The check of a target has none.
    future: Future[Report]
    uses_land: bool
    worktree: Path | None  # That which it may be preparing.
    launches_on: str | None  # The host of the agent that it launches.


class Jobs:
    def __init__(self, repo: Repo, hosts: int) -> None:
        self._repo = repo
        # One more than may launch at once on each host, for the landing.
        self._pool = ThreadPoolExecutor(launch.AT_ONCE * hosts + 1)
        self._called_off = threading.Event()
        self.running: list[Job] = []
        self.has_news = threading.Event()

    @property
    def busy_tickets(self) -> set[str]:
        return {name for job in self.running for name in job.steps}

    @property
    def is_landing(self) -> bool:
        return any(job.uses_land for job in self.running)

    def is_called_off(self) -> bool:
        return self._called_off.is_set()

    def stop_if_called_off(self) -> None:
        if self.is_called_off():
            raise KeyboardInterrupt

    def begin(
        self,
        steps: Mapping[str, Step],
        work: Work,
        uses_land: bool = False,
        worktree: Path | None = None,
        launches_on: str | None = None,
    ) -> None:
        future = self._pool.submit(self._do, steps, work)
        future.add_done_callback(lambda _: self.has_news.set())
        self.running.append(Job(steps, future, uses_land, worktree, launches_on))

    def _do(self, steps: Mapping[str, Step], work: Work) -> Report:
        """A failure affects the job's own tickets alone. With none, it is the caller's."""
        try:
            with open_context(self._repo) as context:
                return work(context, Project.load(self._repo.here))
        except Exception as error:
            if not steps:
                raise
            return self._report_of(error, steps)

    def _report_of(self, error: Exception, steps: Mapping[str, Step]) -> Report:
        if not isinstance(error, DispatchError):
            log = log_error(self._repo, f"running {', '.join(steps)}", error)
            return Report(problems=dict.fromkeys(steps, f"an unexpected error; see {log}"), is_hopeless=True)
        problem = "; ".join(map(str, error.findings)) or error.message
        if isinstance(error, Unreachable | NotSetUp):
            return Report(problems=dict.fromkeys(steps, problem), is_a_hosts_fault=True)
        # A claim may have been another command's for just a moment.
        is_hopeless = any(finding.rule not in (CLAIM, OVERLAP) for finding in error.findings)
        return Report(problems=dict.fromkeys(steps, problem), is_hopeless=is_hopeless)

    def finished(self) -> Iterator[Job]:
        self.has_news.clear()
        for job in list(self.running):
            if job.future.done():
                self.running.remove(job)
                yield job

    def call_off(self) -> None:
        """End the jobs: a launch that has typed nothing is rolled back, and a landing's checks are ended."""
        self._called_off.set()
        self._pool.shutdown(wait=False, cancel_futures=True)
        for job in self.running:
            if job.worktree and job.future.running():
                preparation.end(job.worktree)
        self._pool.shutdown()
