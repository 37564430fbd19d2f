"""The worktree of a launch: made and set up if it is missing, and checked if it is there."""

from pathlib import Path

from dispatcher.brief.compile import Compiled
from dispatcher.lifecycle import resources, teardown
from dispatcher.model.errors import BadInput, Refused
from dispatcher.project import Project
from dispatcher.store import audit, markers
from dispatcher.store.markers import Marker
from dispatcher.system import processes, tmux
from dispatcher.system.git import Repo, git_text
from dispatcher.turns.agent_pane import AgentPane
from dispatcher.workspace import inventory, worktrees
from dispatcher.workspace.status import read_status


def check_worktree(repo: Repo, brief: Compiled, start: str | None, socket: str | None) -> list[str]:
    """Raise if a launch could not use or make the brief's worktree. Returns warnings."""
    worktree = brief.worktree
    assert worktree
    if not _exists(repo, worktree):
        _check_can_be_made(repo, worktree, brief.branch, start)
        return []
    # One that exists is never moved, so it may hold other code, or another agent.
    if brief.detached and read_status(worktree).head != start:
        raise Refused(f"{worktree} exists at another commit; give the brief another id or Worktree")
    return [
        f"another agent runs in this worktree, in pane {pane}; to reuse an agent, send with --pane"
        for pane in _agents_in(worktree, socket)
    ]


def _exists(repo: Repo, worktree: Path) -> bool:
    return worktree.exists() and worktrees.is_checkout(repo, worktree)


def _check_can_be_made(repo: Repo, worktree: Path, branch: str | None, start: str | None) -> None:
    if not start:
        raise BadInput("a worktree needs a Base that is a commit; correct the brief, or send it to a --pane")
    if not branch:
        return
    holder = git_text(repo.main, "for-each-ref", "--format=%(worktreepath)", f"refs/heads/{branch}")
    if holder and Path(holder).resolve() != worktree:
        raise Refused(
            f"the branch {branch} is checked out in {holder}, and git allows only one such place; "
            "give the brief that path as its Worktree, or another Branch"
        )


def _agents_in(worktree: Path, socket: str | None) -> list[tmux.Listed]:
    try:
        panes = tmux.list_panes(socket)
    except tmux.NoServer:
        return []
    return [
        item for item in panes if processes.folder(item.pane.pid) == worktree and AgentPane.find(item.pane)
    ]


def prepare_worktree(project: Project, marker: Marker) -> str | None:
    """Make the worktree if it is missing. Returns its commit, if it holds only what git checked out."""
    repo, worktree = project.repo, marker.worktree_path
    if _exists(repo, worktree):
        return None
    if worktree.exists() and any(worktree.iterdir()):
        raise Refused(f"{worktree} is no longer a worktree of this repository; move it away, then try again")
    tip = worktrees.branch_tip(repo, marker.branch) if marker.branch else None
    head = tip or marker.start_commit
    assert head
    is_new_branch = marker.branch is not None and tip is None
    if is_new_branch:
        marker.created.branch = True
    marker.created.worktree = True
    marker.worktree_is_ready = False
    markers.save(repo, marker)

    has_hook = worktrees.create(repo, worktree, marker.branch, head, is_new_branch)
    if project.config.setup:
        resources.run_setup(repo, marker, project.config.setup)
    if not has_hook and not project.config.setup:
        return head
    inventory.record(repo, marker.token, worktree)
    return None


def restore_worktree(project: Project, marker: Marker) -> bool:
    """Make a live dispatch's worktree again if it is missing or half made. Returns whether it was."""
    repo = project.repo
    if not marker.worktree_is_ready:  # An earlier `resume` was killed while it made the worktree.
        saved = teardown.give_up_worktree(repo, marker)
        audit.record(repo, "rollback", marker.id, error="its worktree was half made", saved=saved)
    if _exists(repo, marker.worktree_path):
        return False
    _check_can_be_made(repo, marker.worktree_path, marker.branch, marker.start_commit)
    inventory.forget(repo, marker.token)
    try:
        prepare_worktree(project, marker)
    except BaseException:
        if not marker.worktree_is_ready:
            teardown.give_up_worktree(repo, marker)
        raise
    marker.worktree_is_ready = True
    return True
