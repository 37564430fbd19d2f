"""Removing what a marker lists as made. Rollback, a stale claim and `close` all end here."""

import contextlib
import shutil
from pathlib import Path

from dispatcher import tmux
from dispatcher.git import Repo, git_maybe
from dispatcher.ops import placed
from dispatcher.polling import changes
from dispatcher.processes import Process, family
from dispatcher.store import markers
from dispatcher.store.files import lock_path, locked, state_dir
from dispatcher.store.markers import Marker
from dispatcher.turns.seat import launch_of, pane_folder

_EXIT_S = 10


def end_pane(repo: Repo, marker: Marker) -> None:
    """Kill the pane that we made, and wait until its agent can write no more."""
    if "pane" not in marker.made or not marker.launch:
        return
    # Found by its start command: a killed `send` may not have recorded its id, and ids come round again.
    with contextlib.suppress(tmux.NoServer):
        for listed in tmux.list_panes(marker.socket):
            if launch_of(listed) == marker.launch:
                agent = marker.agent if marker.agent and marker.agent.pid in family(listed.pane.pid) else None
                process = agent or Process.of(listed.pane.pid)
                listed.pane.kill()
                if process:
                    changes(process.is_alive, True, _EXIT_S)
    placed.remove(pane_folder(repo, marker.launch))
    shutil.rmtree(pane_folder(repo, marker.launch), ignore_errors=True)


def remove_files(repo: Repo, marker: Marker) -> None:
    if not {"worktree", "branch"} & set(marker.made):
        return
    from dispatcher import worktrees

    if "worktree" in marker.made:
        worktrees.remove(repo, Path(marker.worktree))
    if "branch" in marker.made and marker.branch:
        worktrees.remove_branch_if_unused(repo, marker.branch, marker.start_commit)


def free_claim(repo: Repo, marker: Marker) -> None:
    """The caller holds the dispatch's lock."""
    with locked(repo, f"{marker.id}.turns"):
        markers.path_of(repo, marker.id).unlink(missing_ok=True)
        for lock in (state_dir(repo) / "locks").glob(f"{marker.token}-*.watcher"):
            lock.unlink(missing_ok=True)
        for suffix in ("turns", "lock"):
            lock_path(repo, f"{marker.id}.{suffix}").unlink(missing_ok=True)
    if marker.pane and marker.agent:
        marker.pane.label({"@dispatch_id": None, "@dispatch_state": None})


def roll_back(repo: Repo, marker: Marker, save: bool) -> list[str]:
    """As if the `send` had not been. With `save`, changes in its worktree go to the refs returned."""
    end_pane(repo, marker)
    worktree, saved = Path(marker.worktree), []
    if save and "worktree" in marker.made:
        from dispatcher import salvage, work, worktrees

        # With no index, its files were never all checked out, and nobody has worked there.
        index = worktrees.is_checkout(repo, worktree) and git_maybe(
            worktree, "rev-parse", "--git-path", "index"
        )
        filled = index and (worktree / index).exists()
        if filled and (work.status(worktree).changed or salvage.stray_commits(repo, worktree)):
            saved = salvage.save(repo, worktree, marker.id, [])
    if marker.moved_from:
        git_maybe(worktree, "checkout", "-q", marker.moved_from, "--")
    remove_files(repo, marker)
    free_claim(repo, marker)
    return saved
