"""`land --pr`."""

from dispatcher.landing.candidates import Candidate
from dispatcher.landing.worktree import LandingWorktree
from dispatcher.lifecycle.context import Context


def publish(context: Context, worktree: LandingWorktree, candidates: list[Candidate]) -> None:
    raise NotImplementedError
