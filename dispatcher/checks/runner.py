"""Running checks in a worktree, and remembering those that pass."""

import contextlib
import re
import time
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from dispatcher.checks import process
from dispatcher.checks.jobs import Job
from dispatcher.model.checks import CheckResult
from dispatcher.model.listing import listed
from dispatcher.project import Config
from dispatcher.store.folders import check_logs, ensure_state_dir, state_dir
from dispatcher.store.ledger import Ledger
from dispatcher.store.locks import lock_path
from dispatcher.store.passes import Pass
from dispatcher.system.files import first_free, write_whole
from dispatcher.system.git import Repo, git_text
from dispatcher.workspace import snapshots, trees
from dispatcher.workspace.status import Status, read_status

# The shell's exit codes for a command that it cannot run, and one that it cannot find.
_SET_UP_FAULTS = (126, 127)
_RUNNING = "running"  # A file beside the logs, from the start of a run until its orderly end.


def end_left_behind(repo: Repo, place: str, worktree: Path) -> None:
    """End the checks of a run that has not finished, as when its watcher was killed."""
    if state_dir(repo).joinpath(*check_logs(place), _RUNNING).exists():
        process.end_all(worktree)


@dataclass
class Runner:
    repo: Repo
    ledger: Ledger
    config: Config
    worktree: Path
    place: str  # Names the worktree's logs and passes: a dispatch's token, or that of `land`.
    env: Mapping[str, str]
    afresh: bool = False  # Run even what is remembered to have passed.
    meanwhile: Callable[[], None] = lambda: None  # Is called often, and may raise to end the run.
    restore: Callable[[], None] = lambda: None  # Is called after a check has changed a tracked file.
    # The fingerprints of the untracked files that are part of the work. A pass holds only with the same ones.
    untracked: dict[str, str | None] = field(default_factory=dict)

    def run(self, jobs: Sequence[Job], stop_at_failure: bool = False) -> list[CheckResult]:
        """Run the jobs in order. If a tracked file changes during one, all begin again, once for each job."""
        results: list[CheckResult] = []
        voided = set()
        with self._alone_in_worktree():
            while len(results) < len(jobs):
                job = jobs[len(results)]
                result = self._attempt(job)
                if result.has_edited:
                    self.restore()
                if result.has_edited and job not in voided:
                    voided.add(job)
                    results.clear()
                    continue
                results.append(result)
                if stop_at_failure and not result.passed:
                    break
        return results

    def have_all_passed(self, jobs: Sequence[Job]) -> bool:
        """Whether each job is remembered to have passed on the files as they stand."""
        tree = self._tracked_tree()
        return all(self.ledger.passes.has(self._pass(job, tree)) for job in jobs)

    @contextlib.contextmanager
    def _alone_in_worktree(self) -> Iterator[None]:
        """Wait for any other run in this worktree, and end what a killed one has left there."""
        folder = ensure_state_dir(self.repo, *check_logs(self.place))
        with first_free([folder / "lock"], self.meanwhile):
            end_left_behind(self.repo, self.place, self.worktree)
            is_running = folder / _RUNNING
            is_running.touch()
            yield
            is_running.unlink(missing_ok=True)

    def _pass(self, job: Job, tree: str) -> Pass:
        return Pass(self.place, tree, self.untracked, job.command, job.arguments)

    def _attempt(self, job: Job) -> CheckResult:
        """Run a job, unless it is remembered to have passed. It fails if a tracked file changes meanwhile."""
        tree = self._tracked_tree()
        this_pass = self._pass(job, tree)
        if not self.afresh and self.ledger.passes.has(this_pass):
            return CheckResult(job.name, True, 0, self._log(job, b"It has passed on this tree before.\n"))
        self.ledger.passes.remove(this_pass)
        slots = [lock_path(self.repo, f"check-{number}") for number in range(self.config.max_checks)]
        with first_free(slots, self.meanwhile):
            result = self._run(job)
        edited = sorted(trees.diff(self.worktree, tree, self._tracked_tree()))
        if edited:
            result.passed = False
            result.has_edited = True
            result.problem = f"changed {listed(edited)} as it ran, and a check must leave tracked files alone"
        if result.passed:
            self.ledger.passes.add(this_pass)
        return result

    def _run(self, job: Job) -> CheckResult:
        started = time.monotonic()
        finished = process.run(job, self.worktree, self.env, self.config.check_timeout, self.meanwhile)
        seconds = round(time.monotonic() - started, 2)
        result = CheckResult(job.name, finished.exit_code == 0, seconds, self._log(job, finished.output))
        if finished.exit_code is None:
            result.problem = f"was ended after {self.config.check_timeout} s (`check_timeout`)"
        elif finished.exit_code in _SET_UP_FAULTS:
            result.is_set_up_fault = True
            result.problem = (
                f"could not run its command (exit {finished.exit_code}), "
                "so mend the check or `setup` in .dispatch/config.yaml"
            )
        elif finished.exit_code:
            result.problem = f"failed with exit {finished.exit_code}"
        return result

    def _tracked_tree(self) -> str:
        """Return the tree of the tracked files as they stand."""
        status = read_status(self.worktree)
        tracked_only = Status(status.head, status.branch, tracked=status.tracked, staged=status.staged)
        files = snapshots.take(self.worktree, tracked_only).files
        return git_text(self.worktree, "rev-parse", f"{files}^{{tree}}")

    def _log(self, job: Job, output: bytes) -> str:
        """Write a job's log in place of its last one, and return the path."""
        name = re.sub(r"[^\w.-]", "-", job.check)
        if job.arguments:
            name += f"-{zlib.crc32(ascii(job.arguments).encode()):08x}"
        path = ensure_state_dir(self.repo, *check_logs(self.place)) / f"{name}.log"
        write_whole(path, output, durable=False)
        return str(path)
