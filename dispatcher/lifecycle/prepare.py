"""The worktree of a launch: made and set up if it is missing, and checked if it is there."""

import contextlib
from pathlib import Path

from dispatcher.brief.compile import Compiled
from dispatcher.lifecycle import teardown
from dispatcher.lifecycle.launch import Amend
from dispatcher.model.errors import BadInput, Refused
from dispatcher.project import Project
from dispatcher.store import audit
from dispatcher.store.markers import UNREADY, Marker
from dispatcher.system import git, processes, tmux
from dispatcher.turns.agent_pane import find_agent
from dispatcher.workspace import inventory, worktrees
from dispatcher.workspace.status import read_status


def prepare_worktree(project: Project, marker: Marker, amend: Amend) -> str | None:
    """Make it if it is missing. Returns its commit, if it holds nothing but what git checked out."""
    repo, worktree = project.repo, Path(marker.worktree)
    if UNREADY in marker.made:  # A `resume` was killed while it made the worktree.
        saved = teardown.give_up_worktree(repo, marker)
        audit.record(repo, "rollback", marker.id, error="its worktree was half made", saved=saved)
    if worktree.exists() and worktrees.is_checkout(repo, worktree):
        return None
    if worktree.exists() and any(worktree.iterdir()):
        raise Refused(f"{worktree} is no longer a worktree of this repository; move it away, then try again")
    if not marker.start_commit:
        raise BadInput("a worktree needs a Base that is a commit; correct the brief, or send it to a --pane")
    tip = marker.branch and worktrees.branch_tip(repo, marker.branch)
    if marker.branch and tip:
        check_branch_is_free(repo, marker.branch, worktree)
    head, new_branch = tip or marker.start_commit, bool(marker.branch and not tip)
    inventory.forget(repo, marker.token)  # That of a worktree which `resume` makes again.
    marker = amend(made=tuple({"worktree", UNREADY, *["branch"] * new_branch, *marker.made}))
    with contextlib.ExitStack() as undo:
        undo.callback(teardown.give_up_worktree, repo, marker)
        hooked = worktrees.create(repo, worktree, marker.branch, head, new_branch)
        if setup := project.config.setup:
            env = {"DISPATCH_ID": marker.id, "DISPATCH_MAIN": str(repo.main)}
            env["DISPATCH_WORKTREE"] = str(worktree)
            worktrees.run_in(worktree, "the config's `setup` command", [setup], env)
        if hooked or setup:
            inventory.record(repo, marker.token, worktree)
        undo.pop_all()
    return None if hooked or setup else head


def check_branch_is_free(repo: git.Repo, branch: str, worktree: Path) -> None:
    holder = git.git_text(repo.main, "for-each-ref", "--format=%(worktreepath)", f"refs/heads/{branch}")
    if holder and Path(holder).resolve() != worktree:
        raise Refused(
            f"the branch {branch} is checked out in {holder}, and git allows only one such place; "
            "give the brief that path as its Worktree, or another Branch"
        )


def check_existing_worktree(brief: Compiled, start: str | None, socket: str | None) -> tuple[str, ...]:
    """It is never moved, so it may hold other code, or another agent. Returns warnings."""
    worktree = brief.worktree
    assert worktree
    if brief.detached and read_status(worktree).head != start:
        raise Refused(f"{worktree} exists at another commit; give the brief another id or Worktree")
    with contextlib.suppress(tmux.NoServer):
        return tuple(
            f"another agent runs in this worktree, in pane {item}; to reuse an agent, send with --pane"
            for item in tmux.list_panes(socket)
            if processes.folder(item.pane.pid) == worktree and find_agent(item.pane)
        )
    return ()
