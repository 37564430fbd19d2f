"""Save first, then remove: the only way in which a dispatch's worktree goes.

`save` takes nothing from a worktree that it can save, and `remove` begins with one rename.
So after a kill the worktree is whole or gone, and both can be run again.
"""

import contextlib
import os
from dataclasses import dataclass, field
from pathlib import Path

from dispatcher.store.markers import Marker
from dispatcher.system.git import GitError, Repo
from dispatcher.workspace import folders, inventory, kept, losses, saved_refs, worktrees
from dispatcher.workspace.fingerprints import fingerprint
from dispatcher.workspace.losses import Cause, Losses, Obstacle

_FILES_NAMED = 20


@dataclass
class Rescue:
    """Where a worktree's work went."""

    refs: list[str] = field(default_factory=list)
    set_aside_in: str | None = None
    set_aside: list[str] = field(default_factory=list)  # Paths in that folder, as they were in the worktree.
    moved_to: str | None = None  # The whole worktree, if it could not be saved.
    left_at: str | None = None  # The same, if it could not be moved either.
    reason: str | None = None  # Why it was moved or left.

    def as_json(self) -> dict[str, object]:
        return {
            "saved": self.refs,
            "set_aside_in": self.set_aside_in,
            "set_aside": self.set_aside,
            "moved_to": self.moved_to,
            "left_at": self.left_at,
            "reason": self.reason,
        }

    def lines(self) -> list[str]:
        """Return what to tell a person, which is nothing if nothing had to be saved."""
        lines = [f"its unsaved work is in {ref}" for ref in self.refs]
        if self.set_aside:
            names = ", ".join(self.set_aside[:_FILES_NAMED])
            if len(self.set_aside) > _FILES_NAMED:
                names += f" and {len(self.set_aside) - _FILES_NAMED} more"
            lines.append(f"its files that do not go into git are set aside in {self.set_aside_in}: {names}")
        if self.moved_to:
            lines.append(f"its worktree was moved to {self.moved_to}, since {self.reason}")
        if self.left_at:
            lines.append(f"its worktree was left at {self.left_at}, since {self.reason}")
        return lines


def save(repo: Repo, marker: Marker) -> Rescue:
    """Put all that only the worktree holds somewhere safe. If that fails, move or leave the whole folder."""
    name = kept.new_name(marker.id)
    rescue = Rescue()
    try:
        found = losses.find(repo, marker, _replaceable(repo, marker))
        _save_to_refs(repo, found, name, rescue)
        _set_aside(repo, Path(marker.worktree), found.aside, name, rescue)
    except Obstacle as obstacle:
        _keep_whole(repo, marker, obstacle, name, rescue)
    except (GitError, OSError) as error:
        # What git said may hold a hook's output, and the reason goes into the audit log.
        cause = error.summary if isinstance(error, GitError) else error
        unsaved = Obstacle(Cause.UNREADABLE, f"it could not be saved ({cause})")
        _keep_whole(repo, marker, unsaved, name, rescue)
    return rescue


def remove(repo: Repo, marker: Marker, rescue: Rescue) -> None:
    """Delete the worktree that `save` returned `rescue` for, unless that left it."""
    if rescue.left_at:
        return
    worktree = Path(marker.worktree)
    doomed = worktree.with_name(f".removing-{marker.token}")
    folders.delete(doomed)  # What a killed removal left.
    remains = worktree
    with contextlib.suppress(OSError):
        worktree.rename(doomed)
    if not os.path.lexists(worktree):
        remains = doomed
        folders.delete(doomed)
        worktrees.forget(repo, worktree)
    if os.path.lexists(remains):
        rescue.left_at = str(remains)
        rescue.reason = "you may not delete all of it; its work is saved"


def _replaceable(repo: Repo, marker: Marker) -> inventory.Inventory:
    """Return what needs no saving: what `setup` made, and an output that the main checkout has a copy of."""
    known = inventory.load(repo, marker.token)
    if path := marker.output_path:
        copy = repo.main / path
        if copy.is_file() and not copy.is_symlink() and (content := fingerprint(copy)):
            known.files[path] = content
    return known


def _save_to_refs(repo: Repo, found: Losses, name: str, rescue: Rescue) -> None:
    ref = kept.REFS + name
    if found.own and (found.own.is_work or found.nested):
        saved_refs.save(repo, found.own, ref)
        rescue.refs.append(ref)
    for number, unsaved in enumerate(found.nested, 1):
        nested_ref = f"{ref}-nested-{number}"
        saved_refs.save_nested(repo, unsaved, nested_ref)
        rescue.refs.append(nested_ref)


def _set_aside(repo: Repo, worktree: Path, files: list[Path], name: str, rescue: Rescue) -> None:
    if not files:
        return
    folder = kept.new_folder(repo, kept.Kind.SET_ASIDE, name)
    paths = sorted(str(file.relative_to(worktree)) for file in files)
    try:
        for path in paths:
            folders.duplicate(worktree / path, folder / path)
    except OSError:
        folders.delete(folder)
        raise
    rescue.set_aside_in = str(folder)
    rescue.set_aside = paths


def _keep_whole(repo: Repo, marker: Marker, obstacle: Obstacle, name: str, rescue: Rescue) -> None:
    """Move the worktree out of the ticket's way, with its git folder. Leave one that others depend on."""
    worktree = Path(marker.worktree)
    git_dir = worktrees.git_dir_of(repo, worktree)
    if obstacle.cause is Cause.HALF_MADE and (
        not worktree.exists() or os.listdir(worktree) in ([], [".git"])
    ):
        return
    rescue.reason = str(obstacle)
    rescue.left_at = str(worktree)
    if obstacle.cause in (Cause.LOCKED, Cause.HOLDS_ANOTHER) or worktree.is_symlink():
        return
    folder = kept.new_folder(repo, kept.Kind.MOVED, name)
    try:
        if git_dir:
            commits = losses.own_strays(repo, marker, git_dir).every
            if staged := saved_refs.commit_staged(repo, git_dir):
                commits.append(staged)
            rescue.refs += saved_refs.save_commits(repo, commits, kept.REFS + name)
            # It holds the index, and the commits of submodules.
            folders.duplicate(git_dir.path, folder / "git")
        if os.path.lexists(worktree):
            worktree.rename(folder / "worktree")
    except (GitError, OSError):
        folders.delete(folder)
        return
    rescue.left_at = None
    rescue.moved_to = str(folder)
