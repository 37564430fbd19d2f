"""`land --pr`: push a branch that has passed the checks, and open or update its pull request."""

from dispatcher.landing import github, pushes, remotes
from dispatcher.landing.candidates import Candidate
from dispatcher.landing.description import describe
from dispatcher.landing.github import PullRequest, PullRequests
from dispatcher.landing.record import review_verdict
from dispatcher.landing.remotes import Remote
from dispatcher.landing.worktree import LandingWorktree
from dispatcher.lifecycle.context import Context
from dispatcher.lifecycle.looking import look
from dispatcher.model.checks import failures
from dispatcher.model.errors import BadInput, DispatchError, Refused
from dispatcher.model.states import State
from dispatcher.model.turn import Turn, Verdict
from dispatcher.project import Project
from dispatcher.store import audit, markers
from dispatcher.store.markers import Published
from dispatcher.system.git import git_maybe, git_text
from dispatcher.workspace.branches import LOCAL


def publish(context: Context, worktree: LandingWorktree, candidates: list[Candidate]) -> None:
    """Give each candidate its pull request, or its fault. One that is refused does not hold up the others."""
    github.check_installed()
    worktree.refuse_if_unchecked()
    for candidate in candidates:
        try:
            _publish(context, worktree, candidate)
        except DispatchError as error:
            if len(candidates) == 1:
                raise
            candidate.hindrance = error.message


def _publish(context: Context, worktree: LandingWorktree, candidate: Candidate) -> None:
    """Whatever can refuse comes before the checks, which are slow, and those come before the push."""
    pushes.refuse_if_on_target(candidate)
    head = remotes.to_push_to(context.repo.main, candidate.branch, candidate.target)
    base = remotes.of_target(context.repo.main, candidate.target, head)
    pull_requests = _pull_requests_of(candidate, head, base)
    _find_open(pull_requests, candidate)  # For its refusals.
    pushes.check_can_push(context, candidate, head, base)

    _check(context, worktree, candidate)
    if candidate.fault:
        return
    _forget_earlier_fault(candidate)
    description = describe(context, Project.load(context.repo.here), candidate)
    pushes.push(context, candidate, head)

    try:
        # Asked again, since people may have edited it during the checks.
        if earlier := _find_open(pull_requests, candidate):
            pull_request = pull_requests.update(earlier, description.within(earlier.body))
        else:
            pull_request = pull_requests.open(candidate.target, description.title, description.body)
    except DispatchError as error:
        problem = f"{candidate.branch} has been pushed to {head.name}, but {error.summary}"
        raise BadInput(problem, output=error.output) from None
    candidate.pull_request = pull_request.html_url
    _log(context, candidate)
    _remember(context, candidate, Published(pull_request.html_url, candidate.tip, candidate.target))


def _remember(context: Context, candidate: Candidate, published: Published) -> None:
    candidate.marker.published = published
    if candidate.recorder:
        markers.save(context.repo, candidate.marker)
    else:
        context.ledger.closed.update(candidate.marker)


def fate_of(context: Context, branch: str, published: Published) -> PullRequest | None:
    """Return a branch's pull request as GitHub has it now."""
    head = remotes.to_push_to(context.repo.main, branch, published.target)
    base = remotes.of_target(context.repo.main, published.target, head)
    base_repository = github.repository_of(base)
    head_repository = base_repository if head is base else github.repository_of(head)
    found = PullRequests(base_repository, head_repository, branch).find()
    return next((one for one in found if one.html_url == published.url), None)


def _pull_requests_of(candidate: Candidate, head: Remote, base: Remote) -> PullRequests:
    base_repository = github.repository_of(base)
    head_repository = base_repository if head is base else github.repository_of(head)
    if candidate.branch == head_repository.default_branch:
        raise Refused(
            f"{candidate.branch} is the default branch of {head.name}, so nothing was pushed; "
            "push it yourself, or leave out --pr"
        )
    return PullRequests(base_repository, head_repository, candidate.branch)


def _find_open(pull_requests: PullRequests, candidate: Candidate) -> PullRequest | None:
    """Return the branch's open pull request. Raises if people have decided on this work in another way."""
    found = pull_requests.find()
    for one in found:
        if one.is_open and one.base.ref == candidate.target:
            return one
    for one in found:
        if one.is_open:
            raise Refused(
                f"{candidate.branch} has a pull request against {one.base.ref}, not {candidate.target}: "
                f"{one.html_url}; change its base there, or name that branch with --onto"
            )
        if one.head.sha == candidate.tip and one.base.ref == candidate.target:
            if one.merged_at:
                raise Refused(f"this work has been merged, in {one.html_url}; `close` the dispatch")
            raise Refused(f"{one.html_url} had this very work, and was closed; reopen it, or `close` it here")
    return None


def _check(context: Context, worktree: LandingWorktree, candidate: Candidate) -> None:
    """Run the checks on the commit that is to be pushed. If one fails, give the candidate its fault."""
    results = worktree.check(candidate.tip, candidate.marker.must_pass)
    candidate.checks = worktree.keep_logs(results, candidate.marker.token)
    if not failures(candidate.checks):
        return
    failed = failures(candidate.checks)[0]
    if failed.is_set_up_fault:
        raise BadInput(f"nothing was pushed: {failed}")
    fork = git_maybe(context.repo.main, "merge-base", candidate.tip, LOCAL + candidate.target)
    if fork and (red := failures(worktree.check(fork, must_pass=[]))):
        raise Refused(
            f"{candidate.target} itself is red where {candidate.branch} leaves it, so nobody is blamed and "
            f"nothing was pushed: {red[0]}. Mend it, and have the agent bring that in with `say`"
        )
    words = (
        f"In a clean checkout, your work fails the check {failed.name}: see {failed.log}. "
        "Mend that, and commit."
    )
    candidate.turn_away(f"nothing was pushed, since {failed}", words)


def _forget_earlier_fault(candidate: Candidate) -> None:
    """Make a dispatch that an earlier `land` turned away `done` again, since it has passed and stays live."""

    def make_done(turn: Turn) -> None:
        verification = turn.progress.verification
        if verification and verification.was_turned_away:
            verification.obstacle = ""
            verification.was_turned_away = False
            turn.progress.verdict = Verdict(State.DONE)

    if candidate.recorder and candidate.turn.state is State.INCOMPLETE:
        candidate.recorder.amend(candidate.turn.number, make_done)
        look(candidate.recorder)


def _log(context: Context, candidate: Candidate) -> None:
    tree = git_text(context.repo.main, "rev-parse", f"{candidate.tip}^{{tree}}")
    audit.record(
        context.repo,
        "pull-request",
        candidate.marker.id,
        sha256=candidate.marker.brief_sha256,
        tip=candidate.tip,
        tree=tree if candidate.checks else None,
        unchecked=not candidate.checks,
        verdict=review_verdict(context, candidate.tip),
        target=candidate.target,
        url=candidate.pull_request,
    )
