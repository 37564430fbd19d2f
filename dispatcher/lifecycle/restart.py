"""`send --restart`: saving a ticket's old branch and moving it to `Base`, and undoing that."""

from dispatcher.store import audit, markers
from dispatcher.store.locks import locked
from dispatcher.store.markers import Marker
from dispatcher.system.git import Repo, git, git_maybe, git_text
from dispatcher.workspace import worktrees
from dispatcher.workspace.branches import LOCAL, short_name


def restart_branch(repo: Repo, marker: Marker, given_up: list[str]) -> list[str]:
    """Save each of these branches, and move the local one to `Base`. Returns a line for each."""
    if not given_up:
        return []
    from dispatcher.workspace import kept  # Slow to import, and only `--restart` needs it.

    lines = []
    for ref in given_up:
        saved = kept.REFS + kept.new_name(marker.id)
        with locked(repo, "worktrees") as lock:
            tip = git_text(repo.main, "rev-parse", "--verify", ref)
            git(repo.main, "update-ref", saved, tip, lock=lock)
            audit.record(repo, "restart", marker.id, branch=short_name(ref), saved=[saved])
            if ref.startswith(LOCAL):
                assert marker.start_commit
                marker.restarted_from = tip
                markers.save(repo, marker)
                git(repo.main, *_move(short_name(ref), marker.start_commit), lock=lock)
        lines.append(f"the old {short_name(ref)} is saved as {saved}")
    return lines


def undo(repo: Repo, marker: Marker) -> None:
    """Put a restarted branch back, unless it has moved since. Its saved ref stays either way."""
    if not marker.restarted_from or not marker.branch:
        return
    with locked(repo, "worktrees") as lock:
        if worktrees.branch_tip(repo, marker.branch) == marker.start_commit:
            git_maybe(repo.main, *_move(marker.branch, marker.restarted_from), lock=lock)


def _move(branch: str, commit: str) -> list[str]:
    """Return git's arguments to move a branch. It refuses one that is checked out, or being rebased."""
    return ["branch", "--force", "--no-track", "--", branch, commit]
