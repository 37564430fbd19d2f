"""Removing what a marker lists as made. Rollback, a stale claim and `close` all end here."""

import contextlib
import os
import shutil
import signal
from pathlib import Path

from dispatcher.lifecycle import placed
from dispatcher.store import audit, markers
from dispatcher.store.files import Lock, lock_path, locked, state_dir
from dispatcher.store.markers import Marker
from dispatcher.system import tmux
from dispatcher.system.git import GitError, Repo, git_maybe
from dispatcher.system.polling import changes
from dispatcher.system.printable import inert
from dispatcher.system.processes import Process, family, lineage
from dispatcher.turns.agent_pane import launch_of, pane_folder

_EXIT_S = 10


def end_pane(repo: Repo, marker: Marker) -> None:
    """Kill the pane that we made, and wait until its agent can write no more."""
    if "pane" not in marker.made or not marker.launch:
        return
    if not marker.agent and not pane_folder(repo, marker.launch).exists():
        return  # Listed, and never begun.
    # Found by its start command: a killed `send` may not have recorded its id, and ids come round again.
    try:
        for listed in tmux.list_panes(marker.socket):
            if launch_of(listed) == marker.launch:
                agent = marker.agent if marker.agent and marker.agent.pid in family(listed.pane.pid) else None
                process = agent or Process.of(listed.pane.pid)
                listed.pane.kill()
                if process:
                    changes(process.is_alive, True, _EXIT_S)
    except tmux.NoServer:
        _hang_up(marker)
    placed.remove(pane_folder(repo, marker.launch))
    shutil.rmtree(pane_folder(repo, marker.launch), ignore_errors=True)


def _hang_up(marker: Marker) -> None:
    """End an agent whose server runs on, out of reach since its socket was deleted."""
    agent, pane = marker.agent, marker.pane
    if agent and pane and agent.is_alive() and pane.server_pid in lineage(agent.pid):
        with contextlib.suppress(ProcessLookupError):
            os.kill(agent.pid, signal.SIGHUP)
        changes(agent.is_alive, True, _EXIT_S)


def remove_branch(repo: Repo, marker: Marker) -> None:
    if "branch" in marker.made and marker.branch:
        from dispatcher.workspace import worktrees

        worktrees.remove_branch_if_unused(repo, marker.branch, marker.start_commit)


def free_claim(repo: Repo, marker: Marker) -> None:
    """The caller holds the dispatch's lock."""
    from dispatcher.workspace import inventory, snapshots

    inventory.forget(repo, marker.token)
    with locked(repo, Lock.TURNS.of(marker.id)):
        with contextlib.suppress(GitError):  # A ref that stays is only a spare copy.
            snapshots.forget(repo, marker.token)
        markers.path_of(repo, marker.id).unlink(missing_ok=True)
        for lock in (state_dir(repo) / "locks").glob(f"{marker.token}-*.watcher"):
            lock.unlink(missing_ok=True)
        for kind in Lock:
            lock_path(repo, kind.of(marker.id)).unlink(missing_ok=True)
    if marker.pane and marker.agent:
        marker.pane.label({"@dispatch_id": None, "@dispatch_state": None})


def give_up_worktree(repo: Repo, marker: Marker) -> list[str]:
    """Save and remove a worktree in which no turn has run. Return the refs that were saved."""
    import logging

    from dispatcher.workspace import rescue, worktrees

    worktrees.end_preparation(Path(marker.worktree))
    saved = rescue.save(repo, marker)
    if saved.lines():
        audit.record(repo, "save", marker.id, **saved.as_json())
    rescue.remove(repo, marker, saved)
    # A rollback may end in any error, or in none, so this goes to stderr by itself.
    for line in saved.lines():
        logging.getLogger("dispatcher").warning("%s", inert(f"{marker.id} was rolled back: {line}"))
    return saved.refs


def roll_back(repo: Repo, marker: Marker) -> list[str]:
    """Undo a `send`. Return the refs that hold what was in its worktree."""
    with locked(repo, Lock.CLOSING.of(marker.id)):
        end_pane(repo, marker)
        saved = give_up_worktree(repo, marker) if "worktree" in marker.made else []
        if marker.moved_from:
            git_maybe(
                Path(marker.worktree), "checkout", "-q", "--no-overwrite-ignore", marker.moved_from, "--"
            )
        remove_branch(repo, marker)
        free_claim(repo, marker)
    return saved
