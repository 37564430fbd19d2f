"""Removing what a marker lists as created. A rollback, a stale claim and `close` all end here."""

import contextlib
import os
import shutil
import signal
from typing import TYPE_CHECKING

from dispatcher.lifecycle import leftovers, placed, resources, restart, watchers
from dispatcher.lifecycle.context import Context
from dispatcher.lifecycle.reactions.label import ID_OPTION, STATE_OPTION
from dispatcher.model.errors import BadInput
from dispatcher.store import audit, marker_files, mirrors
from dispatcher.store.folders import pane_dir
from dispatcher.store.locks import Lock, lock_path, locked
from dispatcher.store.markers import Marker
from dispatcher.system import tmux
from dispatcher.system.git import Repo, git_maybe
from dispatcher.system.polling import changes
from dispatcher.system.printable import escape_controls
from dispatcher.system.processes import Process, family, lineage
from dispatcher.turns.agent_pane import pane_dir_name_of
from dispatcher.workspace import inventory, preparation, snapshots, worktrees

if TYPE_CHECKING:
    from dispatcher.workspace.rescue import Rescue

_EXIT_S = 10


def end_agent(repo: Repo, marker: Marker) -> list[leftovers.Ended]:
    """End the agent that we launched, and then all that it has left running. Returns the latter."""
    if not marker.created.pane:
        return []
    started = leftovers.find(marker)
    end_pane(repo, marker)
    return leftovers.end(marker, started)


def end_pane(repo: Repo, marker: Marker) -> None:
    """Kill the pane that we made, and wait until its agent can write no more."""
    if not marker.created.pane or not marker.pane_dir_name:
        return
    folder = pane_dir(repo, marker.pane_dir_name)
    if not marker.agent and not folder.exists():
        return  # Listed, and never begun.
    try:
        for listed in tmux.list_panes(marker.socket):
            # By its start command: a killed `send` may not have recorded its id, and ids come round again.
            if pane_dir_name_of(listed) == marker.pane_dir_name:
                _kill(listed.pane, marker.agent)
    except tmux.NoServer:
        _hang_up(marker)
    placed.remove(folder)
    shutil.rmtree(folder, ignore_errors=True)


def _kill(pane: tmux.Pane, agent: Process | None) -> None:
    if not agent or agent.pid not in family(pane.pid):
        agent = Process.of(pane.pid)
    pane.kill()
    if agent:
        changes(agent.is_alive, True, _EXIT_S)


def _hang_up(marker: Marker) -> None:
    """End an agent whose server runs on, out of reach since its socket was deleted."""
    agent, pane = marker.agent, marker.pane
    if not agent or not pane or not agent.is_alive():
        return
    if pane.server_pid in lineage(agent.pid):
        with contextlib.suppress(ProcessLookupError):
            os.kill(agent.pid, signal.SIGHUP)
        changes(agent.is_alive, True, _EXIT_S)


def remove_branch(repo: Repo, marker: Marker) -> None:
    if marker.created.branch and marker.branch:
        worktrees.remove_branch_if_unused(repo, marker.branch, marker.start_commit)


def free_claim(context: Context, marker: Marker) -> None:
    """Move the marker into the ledger, and delete what only a live dispatch needs. The caller holds it."""
    from dispatcher.history import changes as own_changes  # Few commands free a claim.

    repo = context.repo
    inventory.forget(repo, marker.token)
    # Neither a damaged repository nor a full disk may keep a claim from being freed.
    with contextlib.suppress(BadInput, OSError, ValueError):
        if not marker.host:  # That keeps them.
            own_changes.keep(repo, context.ledger, marker)
    with contextlib.suppress(BadInput):
        snapshots.forget(repo, marker.token)
    with contextlib.suppress(BadInput):
        context.ledger.closed.add(marker)
        context.ledger.passes.forget_place(marker.token)
    marker_files.path_of(repo, marker.id).unlink(missing_ok=True)
    watchers.forget(repo, marker.token)
    if marker.host:
        mirrors.forget(repo, marker.token)
    for lock in Lock:
        lock_path(repo, lock.of(marker.id)).unlink(missing_ok=True)
    if marker.pane and marker.agent:
        marker.pane.label({ID_OPTION: None, STATE_OPTION: None})


def save_worktree(repo: Repo, marker: Marker) -> "Rescue":
    """Save the work in a worktree whose agent has ended."""
    from dispatcher.workspace import rescue  # Every `send` imports this module, and few are rolled back.

    # What a finished `setup` left running is for `teardown` to stop, if there is one.
    if not marker.worktree_is_ready or not resources.has_teardown(marker.view_of(repo)):
        preparation.end(marker.worktree_path)
    return rescue.save(repo, marker)


def remove_worktree(repo: Repo, marker: Marker, saved: "Rescue", run_teardown: bool = True) -> list[str]:
    """Run `teardown` in a worktree that is saved, and remove it. Returns warnings.

    In that order, no `teardown` can lose work, whatever it deletes.
    """
    from dispatcher.workspace import rescue

    warning = None
    if run_teardown and resources.has_teardown(repo):
        if saved.left_at or saved.moved_to:
            warning = f"`teardown` was not run, as it might delete unsaved work; clean up after {marker.id}"
        else:
            warning = resources.run_teardown(repo, marker)
    preparation.end(marker.worktree_path)
    rescue.remove(repo, marker, saved)
    return [warning] if warning else []


def give_up_worktree(repo: Repo, marker: Marker) -> list[str]:
    """Save and remove a worktree in which no turn has run. Returns the refs that were saved."""
    import logging  # Every `send` imports this module, and few are rolled back.

    saved = save_worktree(repo, marker)
    if saved.lines():
        audit.record(repo, "save", marker.id, **saved.as_json())
    warnings = remove_worktree(repo, marker, saved, run_teardown=marker.setup_began)
    # A rollback may end in any error, or in none, so this goes to stderr by itself.
    for line in (*saved.lines(), *warnings):
        logging.getLogger("dispatcher").warning("%s", escape_controls(f"{marker.id} was rolled back: {line}"))
    return saved.refs


def roll_back(context: Context, marker: Marker) -> list[str]:
    """Undo a `send`. Returns the refs that hold what was in its worktree."""
    from dispatcher.checks import runner  # Many commands import this module, and few roll anything back.

    repo = context.repo
    saved = []
    with locked(repo, Lock.CLOSING.of(marker.id)):
        runner.end_left_behind(repo, marker.token, marker.worktree_path)
        end_agent(repo, marker)
        if marker.created.worktree:
            saved = give_up_worktree(repo, marker)
        if marker.moved_from:
            git_maybe(
                marker.worktree_path, "checkout", "-q", "--no-overwrite-ignore", marker.moved_from, "--"
            )
        remove_branch(repo, marker)
        restart.undo(repo, marker)
        free_claim(context, marker)
    return saved
