"""`say --add-footprint`: more files for a live dispatch."""

import os
from collections.abc import Sequence

from dispatcher.model import footprint
from dispatcher.model.claim import Claim
from dispatcher.model.errors import BadInput, refusal
from dispatcher.model.states import State
from dispatcher.model.turn import Turn
from dispatcher.store import audit, marker_files, markers
from dispatcher.store.locks import locked
from dispatcher.turns.recorder import TurnRecorder


def check(recorder: TurnRecorder, paths: Sequence[str]) -> tuple[str, ...]:
    """Return the patterns that would be added. Raises if another dispatch owns one."""
    repo, marker = recorder.repo, recorder.marker
    cleaned = dict.fromkeys(_cleaned(recorder, path) for path in paths)
    new = tuple(pattern for pattern in cleaned if pattern not in marker.footprint)
    if not new:
        return ()
    # Most follow-ups grant nothing, and start quicker without these.
    from dispatcher import gate
    from dispatcher.project import load_project_config

    others = [claim for claim in marker_files.live_claims(repo) if claim.id != marker.id]
    shared = load_project_config(repo).shared_paths
    if findings := gate.claim_findings(Claim(marker.id, footprint=new), others, shared, repo.main):
        audit.record(repo, "refusal", marker.id, findings=[str(finding) for finding in findings])
        raise refusal(findings, (), "Nothing was granted or typed.")
    return new


def _cleaned(recorder: TurnRecorder, path: str) -> str:
    relative = path.removeprefix(recorder.marker.worktree + os.sep)
    try:
        return footprint.clean(relative, recorder.repo.has_folder)
    except ValueError as error:
        raise BadInput(f"--add-footprint takes paths from the top of the repository: {error}") from None


def grant(recorder: TurnRecorder, turn: Turn, paths: Sequence[str]) -> None:
    """Widen the footprint. If `turn` is incomplete, the next look judges it again."""
    if widen(recorder, paths):
        recorder.amend(turn.number, _withdraw_incomplete)


def widen(recorder: TurnRecorder, paths: Sequence[str]) -> tuple[str, ...]:
    """Add to the claim, and return the patterns that are new."""
    if not paths:
        return ()
    with locked(recorder.repo, "claims"):
        if new := check(recorder, paths):
            audit.record(recorder.repo, "add-footprint", recorder.marker.id, paths=new)
            recorder.marker.footprint += new
            markers.save(recorder.repo, recorder.marker)
    return new


def _withdraw_incomplete(turn: Turn) -> None:
    progress = turn.progress
    if progress.verdict and progress.verdict.state is not State.INCOMPLETE:
        return
    progress.verdict = None
    progress.verification = None
