"""What a host may write at home: the dispatch's own branch, its output, and refs of saved work.

Home alone chooses each of those names.
"""

import re

from dispatcher.checks import outputs
from dispatcher.hosts.messages import Picture
from dispatcher.store import audit
from dispatcher.store.ledger import Ledger
from dispatcher.store.markers import Marker
from dispatcher.store.mirrors import Mirror
from dispatcher.system.git import Repo, git, git_maybe, git_text, is_ancestor
from dispatcher.workspace import kept
from dispatcher.workspace.branches import LOCAL
from dispatcher.workspace.worktrees import branch_tip, checkout_of

OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


def check_object(repo: Repo, object_id: str, kind: str) -> None:
    """Raise ValueError unless git has an object of this kind with exactly this id."""
    if not OBJECT_ID.fullmatch(object_id) or git_maybe(repo.main, "cat-file", "-t", object_id) != kind:
        raise ValueError(f"it names a {kind} that it did not send")


def save(repo: Repo, marker: Marker, commit: str) -> str:
    """Keep a commit as saved work, and return its ref."""
    check_object(repo, commit, "commit")
    # A repeated `close` is sent the same commits.
    if earlier := git_text(
        repo.main, "for-each-ref", "--count=1", "--format=%(refname)", "--points-at", commit, kept.REFS
    ):
        return earlier
    ref = kept.REFS + kept.new_name(marker.id)
    git(repo.main, "update-ref", ref, commit, "")
    return ref


def take_commits(repo: Repo, marker: Marker, mirror: Mirror, picture: Picture) -> None:
    """Move the branch to where it is on the host. If a person has changed it here, save that instead."""
    tip = picture.tip
    if not marker.branch or not tip:
        return
    if tip not in (mirror.tip, mirror.branch_at):
        check_object(repo, tip, "commit")
    if _is_overtaken(repo, mirror, tip, picture.taken_at):
        return
    obstacle = None if tip == mirror.branch_at else _move_branch(repo, marker.branch, mirror, tip)
    if not obstacle:
        mirror.branch_problem = ""
    elif tip != mirror.tip or not mirror.branch_problem:
        where = save(repo, marker, tip)
        mirror.branch_problem = (
            f"{marker.branch} lacks the commits of {marker.id}, which are in {where}: {obstacle}"
        )
    if tip != mirror.tip:
        mirror.tip = tip
        mirror.tip_seen_at = picture.taken_at


def _is_overtaken(repo: Repo, mirror: Mirror, tip: str, seen_at: float) -> bool:
    """Whether a later picture has brought more. The follower's and a command's can come in either order."""
    if not mirror.tip or tip == mirror.tip:
        return False
    return seen_at < mirror.tip_seen_at and is_ancestor(repo.main, tip, mirror.tip)


def _move_branch(repo: Repo, branch: str, mirror: Mirror, tip: str) -> str | None:
    """Move the branch to `tip`, or return what is in the way."""
    here = branch_tip(repo, branch)
    persons_tip = here if here != mirror.branch_at else None
    if persons_tip and is_ancestor(repo.main, tip, persons_tip):
        return None  # They have built on the host's commits, or merged them.
    if holder := checkout_of(repo, branch):
        return f"it is checked out in {holder}; switch that to another branch, or merge them there"
    if persons_tip and not is_ancestor(repo.main, persons_tip, tip):
        return "it has other commits here; merge them"
    git(
        repo.main,
        "update-ref",
        "--no-deref",
        "-m",
        "dispatch-ticket: from its host",
        LOCAL + branch,
        tip,
        here or "",
    )
    mirror.branch_at = tip
    return None


def take_output(repo: Repo, ledger: Ledger, marker: Marker, mirror: Mirror, picture: Picture) -> str | None:
    """Put the output in the main checkout. Returns the fault, if any."""
    path = marker.output_path
    if not path or picture.output_sha256 == mirror.output_sha256:
        return None
    if picture.output is not None:
        try:
            fault = outputs.copy_in(repo, ledger, marker, path, picture.output)
        except OSError as error:
            fault = f"the output was not copied to {repo.main / path}: {error.strerror}"
        if fault:
            return fault
        mirror.output_sha256 = audit.digest(picture.output)
    elif not picture.output_sha256 and not picture.is_closed:
        outputs.withdraw_copy(repo, ledger, path)  # It has been committed since.
        mirror.output_sha256 = None
    return None
