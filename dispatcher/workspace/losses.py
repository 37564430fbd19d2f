"""What removing a dispatch's worktree would lose, and what stands in the way of removing it."""

import os
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from dispatcher.store.markers import Marker
from dispatcher.system.git import GitError, Repo
from dispatcher.system.linked_worktrees import linked_worktrees
from dispatcher.workspace import copies, folders, strays, worktrees
from dispatcher.workspace.gitdirs import GitDir
from dispatcher.workspace.inventory import Inventory
from dispatcher.workspace.saved_refs import Unsaved
from dispatcher.workspace.status import read_status
from dispatcher.workspace.survey import Survey, apply_project_ignores, take_survey

LARGEST_IN_GIT = 50_000_000  # Bytes. A larger file is set aside.


class Cause(StrEnum):
    LOCKED = "locked"
    HOLDS_ANOTHER = "holds-another"
    UNREADABLE = "unreadable"
    HALF_MADE = "half-made"


class Obstacle(Exception):
    """The worktree may not be deleted, since not all that it holds can be saved."""

    def __init__(self, cause: Cause, reason: str, fix: str = "") -> None:
        super().__init__(reason)
        self.cause = cause
        self.fix = fix


@dataclass
class Losses:
    own: Unsaved | None = None  # None if git no longer knows the worktree.
    nested: list[Unsaved] = field(default_factory=list)
    aside: list[Path] = field(default_factory=list)  # Files and folders that do not belong in git.
    stray_work: list[str] = field(default_factory=list)  # The commits worth a refusal, named for a person.


def find(repo: Repo, marker: Marker, known: Inventory) -> Losses:
    """Return what only the worktree holds, less what is `known`. Raise `Obstacle` if it has to stay whole."""
    worktree = Path(marker.worktree)
    try:
        git_dir = worktrees.git_dir_of(repo, worktree)
        _check_removable(repo, marker, git_dir)
        survey = _survey(repo, worktree, git_dir)
        return _Finder(repo, marker, known).find(git_dir, survey) if git_dir else Losses()
    except GitError as error:
        # What git said may hold a filter's output, and a reason goes into the audit log.
        raise Obstacle(Cause.UNREADABLE, error.summary, "run `git status` there to see why") from None
    except (OSError, RecursionError) as error:
        raise Obstacle(Cause.UNREADABLE, f"it cannot be read ({error})", "repair that") from None


def _check_removable(repo: Repo, marker: Marker, git_dir: GitDir | None) -> None:
    worktree = Path(marker.worktree)
    for other, _ in linked_worktrees(str(repo.common_dir)):
        if worktree in Path(other).parents and os.path.exists(other):
            raise _holds(f"the worktree {other}")
    if mount := folders.mount_inside(worktree):
        raise Obstacle(Cause.HOLDS_ANOTHER, f"a file system is mounted at {mount}", "unmount that")
    if not git_dir:
        return
    # git itself locks a worktree while adding it, and writes the index last.
    if not marker.worktree_is_ready and not (git_dir.path / "index").exists():
        raise Obstacle(Cause.HALF_MADE, "it was never checked out whole")
    if (git_dir.path / "locked").exists():
        raise Obstacle(Cause.LOCKED, "it is locked", "run `git worktree unlock` on it")


def _holds(what: str) -> Obstacle:
    return Obstacle(Cause.HOLDS_ANOTHER, f"it holds {what}", "remove that first")


def _survey(repo: Repo, worktree: Path, git_dir: GitDir | None) -> Survey | None:
    """Return None if the folder is gone or empty."""
    if not worktree.is_symlink() and (not worktree.exists() or not os.listdir(worktree)):
        return None
    worktrees.relink(repo, worktree)
    survey = take_survey(worktree) if git_dir and worktrees.is_checkout(repo, worktree) else None
    if not survey or GitDir(survey.git_dir) != git_dir:
        fix = "try `git worktree repair` on it"
        raise Obstacle(Cause.UNREADABLE, "git cannot read it as a worktree of this repository", fix)
    for checkout in survey.with_nested():
        if checkout is not survey and (checkout.git_dir / "commondir").exists():
            raise _holds(f"the worktree {checkout.folder}")
        for other, _ in linked_worktrees(str(checkout.git_dir)):
            if os.path.exists(other):
                raise _holds(f"the repository of the worktree {other}")
    apply_project_ignores(survey, repo.main)
    for checkout in survey.with_nested():
        _sort_out_copies(checkout)
    return survey


def _sort_out_copies(survey: Survey) -> None:
    """Leave out each copy that is unchanged, and count an edited one as ignored, to keep it out of git."""
    copied = copies.of(survey.folder).keys()
    if not copied:
        return
    unchanged = copies.unchanged(survey.folder)
    staged = read_status(survey.folder).staged
    uncommitted = {path for path in copied & {*survey.changed, *staged} if path not in survey.filtered}
    survey.ignored = sorted({*survey.ignored, *uncommitted} - unchanged)
    survey.filtered = sorted(set(survey.filtered) - unchanged)
    survey.changed = sorted(survey.changed - copied)


def own_strays(repo: Repo, marker: Marker, git_dir: GitDir) -> strays.Strays:
    start, branch = marker.start_commit, marker.branch
    branch_goes = branch and marker.created.branch and worktrees.branch_tip(repo, branch) == start
    return strays.of_worktree(repo, git_dir, [start] if start else [], branch if branch_goes else None)


class _Finder:
    def __init__(self, repo: Repo, marker: Marker, known: Inventory) -> None:
        self._repo = repo
        self._marker = marker
        self._known = known
        self._worktree = Path(marker.worktree)
        self._losses = Losses()
        self._seen: set[GitDir] = set()  # The git folders whose commits are accounted for.

    def find(self, git_dir: GitDir, survey: Survey | None) -> Losses:
        losses = self._losses
        found = own_strays(self._repo, self._marker, git_dir)
        losses.stray_work += [commit[:12] for commit in found.work]
        losses.own = self._unsaved(git_dir, survey, found.every)
        parents = {git_dir}
        if survey:
            losses.aside += self._not_for_git(survey)
            for inner in survey.nested:
                self._add_nested(inner)
            parents |= {GitDir(inner.git_dir) for inner in survey.with_nested()}
        # A submodule's git folder stays when its checkout is deleted.
        modules = {module for parent in parents for module in parent.submodules()}
        for module in sorted(modules - self._seen, key=str):
            found = strays.of_nested(module, self._given(module.path.name))
            losses.stray_work += [f"{commit[:12]} in {module.path}" for commit in found.work]
            losses.nested.append(self._unsaved(module, None, found.every))
        losses.nested = [unsaved for unsaved in losses.nested if unsaved.is_work]
        return losses

    def _add_nested(self, survey: Survey) -> None:
        if survey.is_ignored or survey.is_in_cache:
            # It stays out of git whole, and goes only if `setup` or an installer can make it again.
            is_from_setup = GitDir(survey.git_dir).resolve("HEAD") in self._known.commits
            is_installed = survey.is_in_cache or is_from_setup
            if not is_installed or any(map(self._has_work, survey.with_nested())):
                self._losses.aside.append(survey.folder)
            # A former submodule keeps its commits outside its folder, so they are still to be saved.
            inside = [inner for inner in survey.with_nested() if inner.git_dir.is_relative_to(survey.folder)]
            self._seen |= {GitDir(inner.git_dir) for inner in inside}
            return
        git_dir = GitDir(survey.git_dir)
        self._seen.add(git_dir)
        name = str(survey.folder.relative_to(self._worktree))
        found = strays.of_nested(git_dir, self._given(name))
        self._losses.stray_work += [f"{commit[:12]} in {name}" for commit in found.work]
        self._losses.nested.append(self._unsaved(git_dir, survey, found.every))
        self._losses.aside += self._not_for_git(survey)
        for inner in survey.nested:
            self._add_nested(inner)

    def _has_work(self, survey: Survey) -> bool:
        git_dir = GitDir(survey.git_dir)
        commits = strays.of_nested(git_dir, self._known.commits).every
        return self._unsaved(git_dir, survey, commits).is_work or bool(self._not_for_git(survey))

    def _given(self, submodule: str) -> list[str]:
        """Return the commits that a nested repository got from elsewhere: by `setup`, or as Base pins it."""
        pinned = GitDir(self._repo.common_dir).resolve(f"{self._marker.start_commit}:{submodule}")
        return [*self._known.commits, pinned] if pinned else self._known.commits

    def _unsaved(self, git_dir: GitDir, survey: Survey | None, commits: list[str]) -> Unsaved:
        unsaved = Unsaved(git_dir, git_dir.path, commits)
        if survey:
            unsaved.folder = survey.folder
            unsaved.changed = [path for path in survey.changed if _fits_in_git(survey.folder / path)]
            unsaved.deleted = survey.deleted
        new_files = self._new(unsaved.folder, [*unsaved.changed, *unsaved.deleted])
        unsaved.is_work = bool(commits or new_files) or self._has_staged(git_dir)
        return unsaved

    def _has_staged(self, git_dir: GitDir) -> bool:
        if not (git_dir.path / "index").exists():
            return False
        empty = git_dir.run("hash-object", "-t", "tree", "--stdin")
        return git_dir.staged_tree() not in (empty, git_dir.resolve("HEAD^{tree}"), *self._known.staged_trees)

    def _not_for_git(self, survey: Survey) -> list[Path]:
        unfit = [path for path in survey.changed if not _fits_in_git(survey.folder / path)]
        return self._new(survey.folder, [*survey.ignored, *survey.filtered, *unfit])

    def _new(self, checkout: Path, paths: list[str]) -> list[Path]:
        files = [checkout / path for path in paths]
        return [file for file in files if not self._known.has(self._worktree, file)]


def _fits_in_git(file: Path) -> bool:
    return file.is_symlink() or (file.stat().st_size <= LARGEST_IN_GIT and os.access(file, os.R_OK))
