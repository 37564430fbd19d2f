"""`send --fresh`: moving a pane's worktree to the next ticket's branch."""

from pathlib import Path

from dispatcher.model.errors import BadInput, Refused
from dispatcher.model.listing import listed
from dispatcher.store import markers
from dispatcher.store.markers import Marker
from dispatcher.system.git import Repo, git
from dispatcher.workspace import copies, worktrees
from dispatcher.workspace.caches import Caches
from dispatcher.workspace.status import Status, read_status


def check_movable(repo: Repo, worktree: Path, start: str | None) -> Status:
    """Refuse a worktree that could not be moved to another branch without loss. Returns its status."""
    from dispatcher.workspace import strays  # Slow to import, and only `--fresh` needs it.

    status = read_status(worktree)
    caches = Caches(worktree)
    untracked = sorted(set(status.untracked) - copies.unchanged(worktree))
    unsaved = status.tracked + [path for path in untracked if path not in caches]
    if git_dir := worktrees.git_dir_of(repo, worktree):
        unsaved += [f"commit {commit[:12]}, on no branch" for commit in strays.at_head(repo, git_dir)]
    if unsaved:
        raise Refused(
            f"--fresh needs a clean worktree, and {worktree} has {listed(unsaved)}; commit or remove that"
        )
    if not start:
        raise BadInput("--fresh needs a Base that is a commit; correct the brief")
    return status


def move_worktree(repo: Repo, marker: Marker) -> None:
    """Put a clean worktree on the marker's branch, which is made at its start commit unless it exists."""
    status = check_movable(repo, marker.worktree_path, marker.start_commit)
    assert marker.start_commit
    if not marker.branch:
        destination = ["--detach", marker.start_commit]
    elif worktrees.branch_tip(repo, marker.branch):
        destination = ["--", marker.branch]
    else:
        destination = ["--no-track", "-c", marker.branch, marker.start_commit]
        marker.created.branch = True
    marker.moved_from = status.branch or status.head
    markers.save(repo, marker)
    git(marker.worktree_path, "switch", "-q", "--no-overwrite-ignore", *destination)
