"""What a reviewer's brief takes from the dispatch that it reviews."""

import itertools
from pathlib import Path

from dispatcher.brief.compile import compile_brief
from dispatcher.brief.load import Source
from dispatcher.lifecycle.context import open_context
from dispatcher.model.errors import BadInput
from dispatcher.project import Project
from dispatcher.store import marker_files
from dispatcher.system.git import git_maybe
from dispatcher.workspace.status import read_status


def review_fields(project: Project, dispatch_id: str) -> dict[str, object]:
    repo = project.repo
    with open_context(repo) as context:
        recorder = context.recorder_of(dispatch_id)
        marker, first = recorder.marker, context.ledger.turns.get(recorder.marker.token, 1)
        if not first:
            raise BadInput(f"{dispatch_id} has not been sent yet, so there is nothing to review")
        brief = compile_brief(Source(dispatch_id, recorder.text(first), typed=False), project)
    tip = marker.branch and git_maybe(repo.main, "rev-parse", "-q", "--verify", f"refs/heads/{marker.branch}")
    commit = tip or read_status(Path(marker.worktree)).head
    if commit == marker.base_commit:
        raise BadInput(
            f"{dispatch_id} has made no commit yet; have it commit with `dispatch-ticket say`, then try again"
        )
    subject = dispatch_id.removeprefix(f"{marker.role}-")
    live = marker_files.live_ids(repo)
    # The first name that is free, so that a second reviewer gets a worktree and a report of its own.
    names = (f"reviewer-{subject}{f'-{number}' * (number > 1)}" for number in itertools.count(1))
    name = next(name for name in names if name not in live and not (repo.main / _report(name)).exists())
    return {
        "ticket": brief.ticket or subject,
        "commit": commit,
        "base": marker.base_commit,
        "spec": brief.get("spec"),
        "owner_intent": brief.get("owner_intent"),
        "dispatch_id": name,
        "output_path": _report(name),
    }


def _report(name: str) -> str:
    return f"reviews/{name.removeprefix('reviewer-')}.md"
