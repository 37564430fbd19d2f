"""The worktree of a launch: made and set up if it is missing, and checked if it is there."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from dispatcher.brief.compile import Compiled
from dispatcher.lifecycle import environment, placed, resources
from dispatcher.model.errors import BadInput, Refused
from dispatcher.project import Project
from dispatcher.store import audit, markers
from dispatcher.store.folders import state_dir
from dispatcher.store.markers import Marker
from dispatcher.system import processes, tmux
from dispatcher.system.git import Repo
from dispatcher.turns.agent_pane import AgentPane
from dispatcher.workspace import copies, preparation, submodules, worktrees
from dispatcher.workspace.status import git_dir, read_status


@dataclass(frozen=True)
class Prepared:
    untouched_commit: str | None = None  # The worktree's commit, if it holds only what git checked out.
    warnings: list[str] = field(default_factory=list)  # What it lacks of the main checkout.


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
    if branch:
        refuse_if_checked_out(repo, branch, worktree)


def refuse_if_checked_out(repo: Repo, branch: str, worktree: Path | None) -> None:
    """Raise if the branch is checked out anywhere but in this worktree."""
    holder = worktrees.checkout_of(repo, branch)
    if holder and Path(holder).resolve() != worktree:
        advice = "give the brief that path as its Worktree" if worktree else "switch that to another branch"
        raise Refused(
            f"the branch {branch} is checked out in {holder}, and git allows only one such place; "
            f"{advice}, or give it another Branch"
        )


def _agents_in(worktree: Path, socket: str | None) -> list[tmux.Listed]:
    try:
        panes = tmux.list_panes(socket)
    except tmux.NoServer:
        return []
    return [
        item for item in panes if processes.folder(item.pane.pid) == worktree and AgentPane.find(item.pane)
    ]


def prepare_worktree(project: Project, marker: Marker) -> Prepared:
    """Make the worktree if it is missing. One that is there gets only the brief's inputs."""
    repo, worktree = project.repo, marker.worktree_path
    if _exists(repo, worktree):
        bring_inputs(repo, marker)
        return Prepared()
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
    return fill(project, marker, head, is_new_branch)


def fill(project: Project, marker: Marker, head: str, is_new_branch: bool = False) -> Prepared:
    """Make the marker's worktree at `head`, give it what git leaves out, and run `setup`.

    The marker is neither changed nor saved. After a failure, the caller removes what was made.
    """
    repo, worktree = project.repo, marker.worktree_path
    settings = worktrees.Settings.read(repo)
    worktrees.create(repo, worktree, marker.branch, head, is_new_branch, settings)
    if hook := worktrees.hook_script(repo, head, settings):
        preparation.run(worktree, "the post-checkout hook", hook, environment.for_dispatch(repo, marker))
    empty_submodules = submodules.bring(repo.main, worktree, preparation.mark(worktree))
    has_submodules = (git_dir(worktree) / "modules").exists()
    # What was placed for an agent in the main checkout is that agent's alone.
    ours = placed.in_checkout(state_dir(repo) / "panes", repo.main)
    has_copies = copies.bring_left_out(repo.main, worktree, _hooks_folder(settings.hooks_path), ours)
    has_inputs = bring_inputs(repo, marker)
    if project.config.setup:
        resources.run_setup(repo, marker, project.config.setup)

    warnings = _what_is_missing(repo, worktree, settings.hooks_path, empty_submodules)
    if not any((hook, has_submodules, has_copies, has_inputs, project.config.setup)):
        return Prepared(head, warnings)
    from dispatcher.workspace import inventory  # Slow to import, and a plain checkout needs none.

    inventory.record(repo, marker.token, worktree)
    return Prepared(None, warnings)


def bring_inputs(repo: Repo, marker: Marker) -> bool:
    """Copy the brief's inputs into its worktree. Returns whether any had to be copied."""
    return copies.bring_inputs(marker.view_of(repo).senders_files, marker.worktree_path, marker.inputs)


def _hooks_folder(hooks_path: str | None) -> str | None:
    """Return the folder of the project's git hooks, if each checkout needs one of its own."""
    folder = Path(hooks_path or ".")
    if folder.is_absolute() or not folder.parts or folder.parts[0] in ("..", ".git"):
        return None
    # husky's hooks, in `.husky/_`, run the scripts in the folder above.
    return str(folder.parent if folder.name == "_" and len(folder.parts) > 1 else folder)


def _what_is_missing(repo: Repo, worktree: Path, hooks_path: str | None, empty: list[Path]) -> list[str]:
    warnings = [
        f"the submodule {folder.relative_to(worktree)} is empty, since it could not be cloned at its commit "
        "from the main checkout; add `git submodule update --init --recursive` to `setup`"
        for folder in empty
        if not any(folder.glob("*"))
    ]
    if hooks_path and os.path.isdir(repo.main / hooks_path) and not os.path.isdir(worktree / hooks_path):
        warnings.append(
            f"the agent's commits will skip the git hooks, since the worktree has no {hooks_path}; "
            "make git's core.hooksPath an absolute path"
        )
    return warnings


def restore_worktree(project: Project, marker: Marker) -> Prepared | None:
    """Make a live dispatch's worktree again if it is missing or half made. Returns None if it is whole."""
    # Only `resume` comes here, and `send` starts quicker without these.
    from dispatcher.lifecycle import teardown
    from dispatcher.workspace import inventory

    repo = project.repo
    if not marker.worktree_is_ready:  # An earlier `resume` was killed while it made the worktree.
        saved = teardown.give_up_worktree(repo, marker)
        audit.record(repo, "rollback", marker.id, error="its worktree was half made", saved=saved)
    if _exists(repo, marker.worktree_path):
        return None
    _check_can_be_made(repo, marker.worktree_path, marker.branch, marker.start_commit)
    inventory.forget(repo, marker.token)
    try:
        prepared = prepare_worktree(project, marker)
    except BaseException:
        if not marker.worktree_is_ready:
            teardown.give_up_worktree(repo, marker)
        raise
    marker.worktree_is_ready = True
    return prepared
