"""The worktree of `land`. It is prepared as an agent's is, and kept for the next `land`."""

import os
import shutil
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from dispatcher.checks import jobs
from dispatcher.checks.runner import Runner, end_left_behind
from dispatcher.landing import combine, freshness
from dispatcher.lifecycle import environment, ports, prepare, resources
from dispatcher.lifecycle.context import Context
from dispatcher.model.checks import CheckResult
from dispatcher.model.errors import BadInput, Refused
from dispatcher.project import Config, Project
from dispatcher.store import codec, markers
from dispatcher.store.folders import check_logs, ensure_state_dir
from dispatcher.store.markers import Marker
from dispatcher.system.files import write_whole
from dispatcher.system.git import Repo
from dispatcher.workspace import folders, inventory, preparation, worktrees

_NAME = "_land"  # No dispatch can have this id.


@dataclass
class _Preparation:
    recipe: str  # Stands for all that decides what preparing gives.
    untracked: list[str] = field(default_factory=list)  # What that left in the worktree.


class LandingWorktree:
    """Only the holder of `land`'s lock may use it."""

    def __init__(
        self,
        context: Context,
        project: Project,
        unchecked: bool,
        tell: Callable[[str], None],
        meanwhile: Callable[[], None],
    ) -> None:
        self.config = project.config
        self.path = project.config.worktree_root / _NAME
        if _is_another_repositorys(context.repo, self.path):  # They share a `worktree_root`.
            self.path = self.path.with_name(f"{_NAME}-{zlib.crc32(bytes(context.repo.common_dir)):08x}")
        self._project = project
        self._repo = context.repo
        self._ledger = context.ledger
        self._may_be_unchecked = unchecked
        self._tell = tell
        self._meanwhile = meanwhile
        records = ensure_state_dir(context.repo, "land")
        self._marker_file = records / "marker.json"
        self._preparation_file = records / "preparation.json"

    def start_at(self, commit: str) -> None:
        """Check a commit out, for work to be combined with it."""
        if not self._preparation():
            self._make(commit)
        combine.check_out(self.path, commit)

    def check(self, commit: str, must_pass: Iterable[str], afresh: bool = False) -> list[CheckResult]:
        """Run every check on a commit, until one fails."""
        to_run = jobs.for_landing(self.config, must_pass)
        if not to_run:
            self.refuse_if_unchecked()
            return []
        self._bring_to(commit)
        self._tell(f"checking {commit[:12]}: {', '.join(job.name for job in to_run)}")
        env = environment.for_dispatch(self._repo, self._marker())
        runner = Runner(self._repo, self._ledger, self.config, self.path, _NAME, env)
        runner.meanwhile = self._meanwhile
        runner.restore = lambda: combine.check_out(self.path, commit)
        # What the checks made last time is gone, and one that has to run may need that.
        runner.afresh = afresh or not runner.have_all_passed(to_run)
        return runner.run(to_run, stop_at_failure=True)

    def refuse_if_unchecked(self) -> None:
        refuse_if_unchecked(self.config, self._may_be_unchecked)

    def keep_logs(self, results: list[CheckResult], token: str) -> list[CheckResult]:
        """Copy the logs to where a dispatch's own are, and return the results with those paths."""
        folder = ensure_state_dir(self._repo, *check_logs(token))
        return [
            replace(result, log=str(shutil.copy(result.log, folder / f"land-{Path(result.log).name}")))
            for result in results
        ]

    def _bring_to(self, commit: str) -> None:
        """Leave in the worktree what a new one at this commit would hold, and caches."""
        end_left_behind(self._repo, _NAME, self.path)
        prepared = self._preparation()
        if not prepared or prepared.recipe != freshness.recipe(self._project, commit):
            prepared = self._make(commit)
        combine.check_out(self.path, commit)
        freshness.delete_leftovers(self.path, prepared.untracked)

    def _preparation(self) -> _Preparation | None:
        """Return how the worktree was prepared, or None if it is missing, half made or broken."""
        try:
            prepared = codec.decode(self._preparation_file.read_bytes(), _Preparation)
            is_here = self._marker().worktree_path == self.path
        except (OSError, ValueError):
            return None
        return prepared if is_here and worktrees.is_checkout(self._repo, self.path) else None

    def _marker(self) -> Marker:
        return codec.decode(self._marker_file.read_bytes(), Marker)

    def _make(self, commit: str) -> _Preparation:
        self._remove()
        if os.path.lexists(self.path):
            raise Refused(f"{self.path} is in the way of `land`'s own worktree; move it away, and land again")
        self._tell(f"preparing {self.path}")
        # It is no live dispatch's, so it is stored apart from theirs.
        marker = Marker(_NAME, token=_NAME, worktree=str(self.path), setup_began=bool(self.config.setup))
        with ports.free_range(markers.live(self._repo)) as port:
            ports.keep(marker, self._marker_file, port)
            write_whole(self._marker_file, codec.encode(marker).encode())
        for warning in prepare.fill(self._project, marker, commit).warnings:
            self._tell(f"warning: {warning}")
        prepared = _Preparation(freshness.recipe(self._project, commit), freshness.untracked(self.path))
        write_whole(self._preparation_file, codec.encode(prepared).encode())
        return prepared

    def _remove(self) -> None:
        """Remove the worktree that an earlier `land` made, and forget what passed there."""
        self._preparation_file.unlink(missing_ok=True)
        self._ledger.passes.forget_place(_NAME)
        try:
            marker = self._marker()
        except (OSError, ValueError):
            return
        # A copy of a repository has the original's records.
        if not _is_another_repositorys(self._repo, marker.worktree_path):
            self._tear_down(marker)
        inventory.forget(self._repo, _NAME)
        self._marker_file.unlink()

    def _tear_down(self, marker: Marker) -> None:
        path = marker.worktree_path
        if marker.setup_began and path.is_dir() and (warning := resources.run_teardown(self._repo, marker)):
            self._tell(f"warning: {warning}")
        preparation.end(path)
        # Only git's record shows that the folder is still the one that we made.
        if worktrees.git_dir_of(self._repo, path):
            if folders.mount_inside(path) or not folders.delete(path):
                raise Refused(f"{path} could not be deleted; remove it, and land again")
            worktrees.forget(self._repo, path)


def refuse_if_unchecked(config: Config, may_be_unchecked: bool) -> None:
    if not config.checks and not may_be_unchecked:
        raise Refused(
            "the project has no checks, so nothing would prove the work; "
            "add `checks` to .dispatch/config.yaml, or add --unchecked"
        )


def _is_another_repositorys(repo: Repo, folder: Path) -> bool:
    try:
        found = Repo.discover(folder)
    except BadInput:
        return False
    return found.here == folder and found.common_dir != repo.common_dir
