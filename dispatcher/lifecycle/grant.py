"""`say --add-footprint`: more files for a live dispatch."""

import os
from collections.abc import Sequence

from dispatcher import gate
from dispatcher.model import footprint
from dispatcher.model.claim import Claim
from dispatcher.model.errors import BadInput, refusal
from dispatcher.project import Project
from dispatcher.store import audit, markers
from dispatcher.store.files import locked
from dispatcher.store.ledger import State
from dispatcher.turns.recorder import Tracker


def check(tracker: Tracker, paths: Sequence[str]) -> tuple[str, ...]:
    """The patterns that would be added. Raises if another dispatch owns one."""
    marker = tracker.marker
    try:
        relative = [path.removeprefix(marker.worktree + os.sep) for path in paths]
        cleaned = [footprint.clean(path, tracker.repo.has_folder) for path in relative]
    except ValueError as error:
        raise BadInput(f"--add-footprint takes paths from the top of the repository: {error}") from None
    if new := tuple(dict.fromkeys(path for path in cleaned if path not in marker.footprint)):
        others = [claim for claim in markers.live_claims(tracker.repo) if claim.id != marker.id]
        shared = Project.load(tracker.repo.main).config.shared_paths
        wanted = Claim(marker.id, footprint=new)
        if findings := gate.claim_findings(wanted, others, shared, tracker.repo.main):
            audit.record(tracker.repo, "refusal", marker.id, findings=[*map(str, findings)])
            raise refusal(findings, (), "Nothing was granted or typed.")
    return new


def grant(tracker: Tracker, paths: Sequence[str]) -> None:
    if not paths:
        return
    with locked(tracker.repo, "claims"):
        if not (new := check(tracker, paths)):
            return
        audit.record(tracker.repo, "add-footprint", tracker.marker.id, paths=new)
        tracker.use(
            markers.write(tracker.repo, tracker.marker._replace(footprint=tracker.marker.footprint + new))
        )
    # A turn that was incomplete is judged again, by the wider footprint.
    tracker.amend(
        lambda was: was._replace(verdict=None) if was.verdict and was.verdict[0] == State.INCOMPLETE else was
    )
