"""For `run --pr`: finding out what has become of the pull requests of an earlier run."""

from collections.abc import Iterator, Sequence

from dispatcher.backlog import targets
from dispatcher.backlog.tickets import Ticket
from dispatcher.landing import steps
from dispatcher.landing.github import PullRequest
from dispatcher.landing.pull_requests import fate_of
from dispatcher.lifecycle.context import Context
from dispatcher.store import markers
from dispatcher.store.markers import Marker
from dispatcher.system.git import is_ancestor
from dispatcher.workspace.worktrees import branch_tip


def fetch_and_close_merged(context: Context, tickets: Sequence[Ticket]) -> dict[str, str]:
    """Close the dispatches whose pull requests were merged. Returns others' troubles, by their tokens."""
    ended = list(_ended_pull_requests(context, tickets))
    # Only now, so that the targets hold every merge that GitHub has told of.
    for target in {ticket.target for ticket in tickets if ticket.target}:
        targets.fetch(context.repo, target)
    troubles = {}
    for marker, pull_request in ended:
        if trouble := _follow(context, marker, pull_request):
            troubles[marker.token] = trouble
    return troubles


def _ended_pull_requests(context: Context, tickets: Sequence[Ticket]) -> Iterator[tuple[Marker, PullRequest]]:
    for ticket in tickets:
        marker = _dispatch_of(context, ticket)
        if marker and marker.branch and marker.published:
            pull_request = fate_of(context, marker.branch, marker.published)
            if pull_request and not pull_request.is_open:
                yield marker, pull_request


def _dispatch_of(context: Context, ticket: Ticket) -> Marker | None:
    """Return the ticket's dispatch, unless that is closed and has landed."""
    marker = markers.find(context.repo, ticket.id)
    if marker and ticket.owns(marker):
        return marker
    for closed in ticket.closed_dispatches(context.ledger)[:1]:
        landing = context.ledger.landings.get(closed.token)
        if not landing or not landing.is_logged:
            return closed
    return None


def _follow(context: Context, marker: Marker, pull_request: PullRequest) -> str | None:
    published = marker.published
    assert marker.branch and published
    tip = branch_tip(context.repo, marker.branch) or published.tip
    if not pull_request.merged_at or not pull_request.merge_commit_sha:
        # Work that has gone on since gets a new pull request.
        return (
            f"{published.url} was closed; reopen it, or mend the work with `say`"
            if tip == published.tip
            else None
        )
    if tip != published.tip and not is_ancestor(context.repo.main, tip, pull_request.head.sha):
        return f"{published.url} was merged, but its branch has gone on since; publish that with `land --pr`"
    steps.note_merged(context, marker, tip, published.target, pull_request.merge_commit_sha)
    return None
