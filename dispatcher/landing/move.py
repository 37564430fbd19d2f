"""Moving the target to a commit that has passed, and the files with it wherever it is checked out."""

import os
import tempfile
from pathlib import Path

from dispatcher.model.errors import Refused
from dispatcher.model.states import State
from dispatcher.store import markers
from dispatcher.store.ledger import Ledger
from dispatcher.system.git import GitError, Repo, git, git_maybe
from dispatcher.workspace.branches import LOCAL
from dispatcher.workspace.worktrees import branch_tip, checkout_of


def check_can_move(repo: Repo, ledger: Ledger, target: str) -> None:
    """Refuse while someone is in the middle of something on the target."""
    for git_dir in (repo.common_dir, *repo.common_dir.glob("worktrees/*")):
        for head_name in git_dir.glob("rebase-*/head-name"):
            if head_name.read_text(errors="replace").strip() == f"{LOCAL}{target}":
                raise Refused(
                    f"{target} is being rebased, so nothing was landed; finish that, and land again"
                )
    for marker in markers.live(repo):
        turn = ledger.turns.latest(marker.token) if marker.branch == target else None
        if turn and (turn.state.is_running or turn.state is State.CHECKING):
            raise Refused(
                f"{marker.id} is at work on {target}, so nothing was landed; `wait` for it, and land again"
            )


def move(repo: Repo, target: str, old: str, new: str, lock: int) -> bool:
    """Move the branch from `old` to `new`. Returns False, with nothing changed, if it is no longer at `old`.

    git is given our lock and runs to its end even if we are killed, so the branch is before or after.
    """
    ref = f"{LOCAL}{target}"
    checkout = checkout_of(repo, target)
    if branch_tip(repo, target) != old:
        return False
    try:
        if checkout and Path(checkout).is_dir():
            _fast_forward(Path(checkout), ref, old, new, lock)
        else:
            git(repo.main, "update-ref", "-m", "dispatch-ticket land", ref, new, old, lock=lock)
    except GitError as error:
        if branch_tip(repo, target) != old:
            return branch_tip(repo, target) == new
        where = f"in {checkout}" if checkout else "of git"
        message = (
            f"{target} was not moved, since something {where} is in the way; put it aside, and land again"
        )
        raise Refused(message, output=error.output) from None
    return True


def _fast_forward(checkout: Path, ref: str, old: str, new: str, lock: int) -> None:
    """Move the branch and its files, or nothing if an edit or a file, even an ignored one, is in the way."""
    if git_maybe(checkout, "symbolic-ref", "-q", "HEAD") != ref:
        raise GitError(f"{checkout} has left its branch")
    # A merge writes the files before it locks the branch, so find out first whether that can be locked.
    git(checkout, "update-ref", "--stdin", stdin=os.fsencode(f"verify {ref} {old}\n"), lock=lock)
    options = ("--ff-only", "--commit", "--no-squash", "--no-autostash", "--no-overwrite-ignore", "--quiet")
    env = {"GIT_REFLOG_ACTION": "dispatch-ticket land"}
    with tempfile.TemporaryFile() as said:
        git(checkout, "merge", *options, new, env=env, lock=lock, stderr=said)
