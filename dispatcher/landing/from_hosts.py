"""What `land` checks of work that has come from a host, and does not take on that host's word."""

import contextlib

from dispatcher.hosts import left_behind
from dispatcher.landing import combine
from dispatcher.landing.candidates import Candidate
from dispatcher.model.errors import DispatchError
from dispatcher.model.listing import listed
from dispatcher.system.git import Repo, git_text
from dispatcher.workspace import trees
from dispatcher.workspace.branches import LOCAL


def turn_away_trespass(repo: Repo, candidate: Candidate) -> None:
    """Give the candidate its fault if it would change a file that is not its to change."""
    marker, target = candidate.marker, LOCAL + candidate.target
    try:
        fork = combine.fork_of(repo.main, target, candidate)
    except combine.Conflict:
        return  # The landing says so.
    changed = set(trees.diff(repo.main, fork, candidate.tip))
    # What it began with, or has from the target, is not its doing.
    for other in filter(None, (marker.start_commit, target)):
        changed &= set(trees.diff(repo.main, other, candidate.tip))
    if strays := sorted(path for path in changed if not marker.may_change(path)):
        problem = f"its commits change {listed(strays)}, outside its footprint"
        candidate.turn_away(
            problem, "Your commits change files outside your footprint. Undo that, and commit."
        )


def hold_back_if_not_all_here(repo: Repo, candidate: Candidate) -> None:
    """Give the candidate its hindrance if its commits point to work that may be on the host alone."""
    marker = candidate.marker
    assert marker.host and marker.start_commit
    ours = [marker.start_commit, LOCAL + candidate.target]
    if paths := left_behind.submodules(repo, candidate.tip, ours):
        what = f"the new commit of the submodule {listed(paths)}"
        fetch = "`git fetch` in the submodule here"
    elif paths := left_behind.lfs_files(repo, candidate.tip, ours):
        what = f"the content of the LFS file {listed(paths)}"
        fetch = f"`git lfs fetch --all REMOTE {candidate.branch}` here"
    else:
        return
    next_step = f"push it from {marker.host.name} to its remote, run {fetch}, and land again"
    candidate.hindrance = f"{what} has not come home; {next_step}"


def bring_target(repo: Repo, candidate: Candidate) -> None:
    """Give the host the branch that its agent is to be told to bring in. A `say` brings only its Base."""
    from dispatcher.hosts import outbound  # Only a dispatch on a host needs it.

    target = LOCAL + candidate.target
    if candidate.recorder and target != candidate.marker.target:
        tip = git_text(repo.main, "rev-parse", "--verify", target)
        with contextlib.suppress(DispatchError):  # The agent will say that it lacks it.
            outbound.push(repo, candidate.marker, {outbound.ref_on_host(candidate.marker, target): tip})
