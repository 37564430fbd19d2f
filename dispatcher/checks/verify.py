"""Verify by artifact: a turn is done only if its output is there and its changes are its own to make."""

import contextlib
from pathlib import Path

from dispatcher.checks import commits_owed, outputs
from dispatcher.hooks import moves
from dispatcher.model.errors import BadInput, summary_of
from dispatcher.model.listing import listed
from dispatcher.store.folders import pane_dir
from dispatcher.store.ledger import Ledger
from dispatcher.store.markers import Marker
from dispatcher.system.git import GitError, Repo
from dispatcher.workspace import commits, copies, trees
from dispatcher.workspace.baseline import Baseline
from dispatcher.workspace.ownership import Work
from dispatcher.workspace.trees import ABSENT, Change


def shortfalls(
    repo: Repo, ledger: Ledger, marker: Marker, baseline: Baseline, work: Work | None
) -> list[str]:
    """Return why the turn is incomplete, if it is. Copies the output to the main checkout."""
    if not work:
        return [
            f"{marker.worktree} is deleted or damaged; `dispatch-ticket close {marker.id}` frees the claim"
        ]
    found = [_left_unfinished(work) or _left_its_branch(marker, baseline, work), _ignored(repo, marker, work)]
    try:
        found.append(_written_to_former_path(repo, marker))
        found.append(outputs.deliver(repo, ledger, marker, work))
        found.append(_outside_footprint(repo, ledger, marker, work))
        found.append(_copies_in_commits(marker, work))
    except (BadInput, OSError) as error:
        found.append(f"its work could not be checked or copied: {summary_of(error)}")
    if not work.snapshot.unfinished:
        found.append(commits_owed.shortfall(marker, work))
    return [fault for fault in found if fault]


def _left_unfinished(work: Work) -> str | None:
    if not work.snapshot.unfinished:
        return None
    return f"a {work.snapshot.unfinished} is unfinished in the worktree; have the agent finish or abort it"


def _left_its_branch(marker: Marker, baseline: Baseline, work: Work) -> str | None:
    branch = work.snapshot.branch
    if not marker.branch or branch in (marker.branch, baseline.branch):
        return None
    where = f"the branch {branch}" if branch else "a detached HEAD"
    return f"the worktree is on {where}; have the agent bring its work to {marker.branch}"


def _ignored(repo: Repo, marker: Marker, work: Work) -> str | None:
    """Name the files of the footprint that the agent wrote and git ignores: no merge would bring them."""
    written = sorted(work.snapshot.ignored.keys() & work.files.own.keys() - {marker.output_path})
    if not written or Path(marker.worktree) == repo.main:
        return None
    return (
        f"git ignores {listed(written)}, so no commit holds that; have the agent commit it "
        "with `git add -f`, or leave it out of the footprint if it is to stay ignored"
    )


def _written_to_former_path(repo: Repo, marker: Marker) -> str | None:
    """After its worktree was moved, an agent that writes to the old path makes that folder again."""
    if not marker.pane_dir_name:
        return None
    for former in map(Path, moves.former_worktrees(str(pane_dir(repo, marker.pane_dir_name)))):
        if former.is_dir() and any(former.iterdir()) and not (former / ".git").exists():
            return f"files were written to {former}, where its worktree was; move them to {marker.worktree}"
    return None


def _outside_footprint(repo: Repo, ledger: Ledger, marker: Marker, work: Work) -> str | None:
    worktree = Path(marker.worktree)

    def is_allowed(path: str) -> bool:
        if marker.may_change(path):
            return True
        # The main checkout also receives other agents' outputs.
        return worktree == repo.main and outputs.is_our_copy(repo, ledger, path)

    uncommitted_copies = copies.of(worktree).keys() - work.committed.own.keys()
    strays = set()
    for path, change in work.changes.items():
        if is_allowed(path) or path in uncommitted_copies:
            continue
        # A footprint may lie inside a submodule, whose pointer then has to move.
        inside = _changed_in_submodule(worktree, path, change)
        if any(map(is_allowed, inside)):
            strays |= {name for name in inside if not is_allowed(name)}
        else:
            strays.add(path)
    if not strays:
        return None
    return (
        f"changed outside the footprint: {listed(sorted(strays))}; have the agent undo that, "
        f"or grant it with `dispatch-ticket say {marker.id} --add-footprint PATH`"
    )


def _copies_in_commits(marker: Marker, work: Work) -> str | None:
    """Name the copies outside the footprint that a commit holds, even if a later one takes them out."""
    copied = {path for path in copies.of(marker.worktree_path) if not marker.may_change(path)}
    if not copied or not work.commits:
        return None
    own = commits.revisions([commit.id for commit in work.commits], [])
    committed = set()
    for commit in commits.log(marker.worktree_path, own, "--no-walk"):
        committed |= {(path, commit.changes[path].new) for path in copied & commit.changes.keys()}
    if not committed:
        return None
    at_head = trees.versions(marker.worktree_path, work.snapshot.committed, {path for path, _ in committed})
    # What HEAD holds, and is not the agent's change, came from its base.
    harmless = {(path, version) for path, version in at_head.items() if path not in work.committed.own}
    found = {path for path, version in committed - harmless if version != ABSENT}
    if not found:
        return None
    return (
        f"its commits hold {listed(sorted(found))}, copied from the main checkout and perhaps secret; "
        "have the agent rewrite those commits, since a new one would leave that in the history"
    )


def _changed_in_submodule(worktree: Path, path: str, change: Change) -> list[str]:
    """Return the files that differ between a submodule's old and new commits, if they can be told."""
    inner = worktree / path
    if not trees.is_submodule(change.new) or not (inner / ".git").exists():
        return []
    with contextlib.suppress(GitError):
        before = trees.object_of(change.old) if trees.is_submodule(change.old) else trees.empty_tree(inner)
        return [f"{path}/{name}" for name in trees.diff(inner, before, trees.object_of(change.new))]
    return []
