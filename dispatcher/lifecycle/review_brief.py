"""What a reviewer's brief takes from the dispatch that it reviews."""

from pathlib import Path

from dispatcher.brief.blocks import fenced
from dispatcher.brief.compile import compile_brief
from dispatcher.brief.load import Source
from dispatcher.lifecycle.context import Context, open_context
from dispatcher.lifecycle.looking import current_turn
from dispatcher.model.errors import BadInput
from dispatcher.model.turn import Turn
from dispatcher.project import Project
from dispatcher.store import marker_files
from dispatcher.store.ledger import Ledger
from dispatcher.store.markers import Marker
from dispatcher.system.git import Repo, git_maybe, is_ancestor
from dispatcher.workspace.branches import list_branches
from dispatcher.workspace.history import Place, merge_base, target_tips
from dispatcher.workspace.status import read_status


def review_fields(project: Project, dispatch_id: str) -> dict[str, object]:
    """Return the values of a brief that reviews this dispatch's latest commit, by typed key."""
    with open_context(project.repo) as context:
        recorder = context.recorder_of(dispatch_id)
        if not recorder.latest():
            raise BadInput(f"{dispatch_id} has not been sent yet, so there is nothing to review")
        return fields_for(context, project, recorder.marker, current_turn(recorder))


def fields_for(context: Context, project: Project, marker: Marker, latest: Turn) -> dict[str, object]:
    """Return the same for a dispatch, live or closed, whose `latest` turn has just been looked at."""
    repo, dispatch_id = project.repo, marker.id
    first_turn = context.ledger.turns.get(marker.token, 1)
    assert first_turn
    brief = compile_brief(Source(dispatch_id, context.ledger.turns.text(first_turn), typed=False), project)
    since = _since_the_brief(context.ledger, latest)
    commit = _latest_commit(repo, marker)
    if commit == marker.base_commit:
        raise BadInput(
            f"{dispatch_id} has made no commit yet; have it commit with `dispatch-ticket say`, then try again"
        )
    subject = dispatch_id.removeprefix(f"{marker.role}-")
    reviewer_id = _free_id(repo, subject)
    return {
        "ticket": brief.ticket or subject,
        "commit": commit,
        "base": _base_of_work(repo, marker, commit),
        "spec": "\n\n".join([brief.get("spec") or "", *since]).strip(),
        "criteria": brief.get("criteria"),
        "owner_intent": brief.get("owner_intent"),
        "dispatch_id": reviewer_id,
        "output_path": _report_path(reviewer_id),
    }


def _since_the_brief(ledger: Ledger, latest: Turn) -> list[str]:
    """Return paragraphs on what else the builder was told, and on how its checks ended."""
    paragraphs = []
    for number in range(2, latest.number + 1):
        turn = ledger.turns.get(latest.token, number)
        if not turn or not turn.progress.received or turn.progress.local:
            continue
        if turn.gated and (turn.retries_used or turn.remedies):
            continue  # What we sent by ourselves is no part of what was asked for.
        if text := ledger.turns.text(turn).strip():
            paragraphs.append(f"The builder was then told this.\n{fenced(text)}")
    if results := latest.progress.checks:
        outcomes = [f"{result.name}: {'passed' if result.passed else 'failed'}" for result in results]
        listing = "\n".join(outcomes)
        paragraphs.append(f"The project's checks ended so.\n{fenced(listing)}")
    return paragraphs


def _latest_commit(repo: Repo, marker: Marker) -> str | None:
    """Return the tip of the dispatch's branch, or else the HEAD of its worktree."""
    if marker.branch:
        tip = git_maybe(repo.main, "rev-parse", "-q", "--verify", f"refs/heads/{marker.branch}")
        if tip:
            return tip
    return read_status(Path(marker.worktree)).head


def _base_of_work(repo: Repo, marker: Marker, commit: str | None) -> str | None:
    """Return the commit to diff against: `base_commit`, or a later one if the branch has caught up since."""
    place = Place(marker.worktree_path, marker.branch, marker.target)
    fork = merge_base(repo.main, commit, target_tips(place, list_branches(repo.main)))
    has_landed = fork == commit
    if not fork or not marker.base_commit or has_landed:
        return marker.base_commit
    is_later = is_ancestor(repo.main, marker.base_commit, fork)
    return fork if is_later else marker.base_commit


def _free_id(repo: Repo, subject: str) -> str:
    """Return the first unused id, so that a second reviewer gets a worktree and a report of its own."""
    live_ids = marker_files.live_ids(repo)
    reviewer_id = f"reviewer-{subject}"
    number = 1
    while reviewer_id in live_ids or (repo.main / _report_path(reviewer_id)).exists():
        number += 1
        reviewer_id = f"reviewer-{subject}-{number}"
    return reviewer_id


def _report_path(reviewer_id: str) -> str:
    return f"reviews/{reviewer_id.removeprefix('reviewer-')}.md"
