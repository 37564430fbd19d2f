"""The history that `prune` may drop, and dropping it."""

import shutil
from collections.abc import Collection
from datetime import datetime
from pathlib import Path

from dispatcher.lifecycle.context import Context
from dispatcher.lifecycle.reactions.notify import NOTIFIER
from dispatcher.store import markers
from dispatcher.store.events import EVERY_DISPATCH
from dispatcher.store.folders import check_logs, state_dir
from dispatcher.store.history import Summary
from dispatcher.system.git import Repo
from dispatcher.workspace import change_trees, folders
from dispatcher.workspace.branches import LOCAL, list_branches
from dispatcher.workspace.kept import Kept, Kind

_AT_ONCE = 500  # Dispatches in one transaction, which every other writer waits for.


def closed_before(context: Context, limit: float) -> dict[str, Kept]:
    """Return, by token, the history of the dispatches that were closed by then, and that nothing needs."""
    summaries = list(context.ledger.history.summaries())
    needed = _still_needed(context, summaries)
    found = {}
    for summary in summaries:
        closed_at = summary.closed_at or summary.changed_at
        if closed_at <= limit and summary.token not in needed:
            logs = _logs(context.repo, summary.token)
            size = context.ledger.history.size(summary.token)
            if logs.is_dir():
                size += folders.size_of(logs)
            when = datetime.fromtimestamp(int(closed_at)).astimezone()
            found[summary.token] = Kept(Kind.HISTORY, summary.id, when, size)
    return found


def drop(context: Context, tokens: Collection[str]) -> None:
    """Delete these dispatches' history. The ledger's part goes last, so a repeat finds what a kill left."""
    change_trees.forget(context.repo.main, tokens)
    for token in tokens:
        shutil.rmtree(_logs(context.repo, token), ignore_errors=True)
    in_order = list(tokens)
    for first in range(0, len(in_order), _AT_ONCE):
        with context.ledger.transaction():
            for token in in_order[first : first + _AT_ONCE]:
                context.ledger.history.drop(token)


def _still_needed(context: Context, summaries: list[Summary]) -> set[str]:
    """Return the tokens of dispatches that are live, have a notice pending, or bear on a landing to come."""
    ledger = context.ledger
    live = markers.live(context.repo)
    needed = {marker.token for marker in live}
    needed |= ledger.events.tokens_with_changes_after(ledger.events.position(NOTIFIER, EVERY_DISPATCH))
    for token in ledger.outputs.tokens():
        marker = ledger.closed.by_token(token)
        if not marker or not marker.brief_sha256:  # Then `fleet` knows that it is done only by its text.
            needed.add(token)
    # `land` takes a branch for that of the last dispatch on it, and reads its brief and its reviews.
    last_on_branch = {one.branch: one for one in summaries if one.branch and not one.was_rolled_back}
    branches = list_branches(context.repo.main)
    for name, summary in last_on_branch.items():
        branch = branches.get(f"{LOCAL}{name}")
        if not branch or summary.landed:
            continue
        marker = ledger.closed.by_token(summary.token)
        if marker and marker.target != f"{LOCAL}{name}":
            needed.add(summary.token)
            needed |= _reviews_of(context, branch.tip)
    for marker in live:
        if branch := branches.get(f"{LOCAL}{marker.branch}"):
            needed |= _reviews_of(context, branch.tip)
    return needed


def _reviews_of(context: Context, commit: str) -> set[str]:
    return {marker.token for marker in context.ledger.closed.started_at(commit) if marker.is_review}


def _logs(repo: Repo, token: str) -> Path:
    return state_dir(repo).joinpath(*check_logs(token))
