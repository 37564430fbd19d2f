"""What a push may do: it publishes nothing of Base, and overwrites nobody else's commits."""

from collections.abc import Iterable
from pathlib import Path

from dispatcher.checks.worklog import Start
from dispatcher.landing.candidates import Candidate
from dispatcher.landing.remotes import Remote
from dispatcher.lifecycle.context import Context
from dispatcher.model.errors import Refused
from dispatcher.store import audit
from dispatcher.store.folders import ensure_state_dir
from dispatcher.store.snapshots import Moment
from dispatcher.system.files import write_whole
from dispatcher.system.git import git_maybe, git_text, is_ancestor
from dispatcher.workspace.branches import LOCAL


def refuse_if_on_target(candidate: Candidate) -> None:
    if candidate.branch == candidate.target or LOCAL + candidate.branch == candidate.marker.target:
        raise Refused(
            f"{candidate.marker.id} worked on {candidate.branch} itself, so it has no branch for a pull "
            "request, and nothing was pushed; leave out --pr"
        )


def check_can_push(context: Context, candidate: Candidate, head: Remote, base: Remote) -> None:
    """Raise unless the branch may be pushed to `head`, for a pull request against the target on `base`."""
    target = candidate.target
    if target not in base.tips:
        raise Refused(f"{base.name} has no branch {target}, so nothing was pushed; push that, or add --onto")
    base.fetch_commits(target)
    if is_ancestor(context.repo.main, candidate.tip, base.tips[target]):
        raise Refused(f"{target} on {base.name} has all of {candidate.branch} already; `close` the dispatch")
    published = [*base.tips.values(), *head.tips.values()]
    if unpushed := _unpushed_commits_of_base(context.repo.main, candidate, published):
        raise Refused(
            f"{candidate.branch} holds commits of its Base that {base.name} lacks, such as "
            f"{unpushed[0][:12]}, so nothing was pushed; push those first, or take them out of the branch"
        )
    theirs = head.tips.get(candidate.branch)
    if theirs and not _may_replace(context, candidate, theirs):
        raise Refused(
            f"{candidate.branch} on {head.name} has commits that a push would overwrite, so nothing was "
            "pushed; fetch them, have the agent merge them with `say`, and run `land --pr` again"
        )


def push(context: Context, candidate: Candidate, head: Remote) -> None:
    """Push the candidate's commit as its branch, once `check_can_push` has allowed it."""
    previous = head.tips.get(candidate.branch)
    if previous == candidate.tip:
        return
    # First, so that a repeat after a kill knows the commit as ours.
    commits = [*_pushed(context, candidate), candidate.tip]
    write_whole(_record_of_pushes(context, candidate), "\n".join(commits).encode())
    head.push(candidate.tip, candidate.branch)
    audit.record(
        context.repo,
        "push",
        candidate.marker.id,
        remote=head.name,
        branch=candidate.branch,
        tip=candidate.tip,
        previous=previous,
    )


def _unpushed_commits_of_base(checkout: Path, candidate: Candidate, published: Iterable[str]) -> list[str]:
    """Return the branch's unpublished commits that are Base's, or copies of them, as a rebase makes."""
    exclusions = "".join(f"^{commit}\n" for commit in published).encode()

    def unpublished(*revisions: str) -> list[str]:
        arguments = ("rev-list", "--ignore-missing", *revisions, "--stdin", "--")
        return git_text(checkout, *arguments, stdin=exclusions).split()

    new = unpublished(candidate.tip)
    own = set(new)
    for base in {candidate.marker.base_commit, candidate.marker.target, LOCAL + candidate.target}:
        if base and git_maybe(checkout, "cat-file", "-e", base) is not None:
            own &= set(unpublished("--cherry-pick", "--right-only", f"{base}...{candidate.tip}"))
    return [commit for commit in new if commit not in own]


def _may_replace(context: Context, candidate: Candidate, theirs: str) -> bool:
    """Whether the remote's commit is in the branch, in what the dispatch began with, or in a push of ours."""
    ours = [candidate.tip, _began_at(context, candidate), *_pushed(context, candidate)]
    return any(commit and is_ancestor(context.repo.main, theirs, commit) for commit in ours)


def _began_at(context: Context, candidate: Candidate) -> str | None:
    """Return the commit that the agent was given: that of Base, or of the branch that it continued."""
    first_turn = context.ledger.turns.get(candidate.marker.token, 1)
    start = context.ledger.snapshots.get(first_turn, Moment.START, Start) if first_turn else None
    return start.snapshot.head if start else None


def _pushed(context: Context, candidate: Candidate) -> list[str]:
    """Return the commits that we have pushed for this dispatch, or set out to."""
    record = _record_of_pushes(context, candidate)
    return record.read_text().split() if record.exists() else []


def _record_of_pushes(context: Context, candidate: Candidate) -> Path:
    return ensure_state_dir(context.repo, "land", "pushed") / candidate.marker.token
