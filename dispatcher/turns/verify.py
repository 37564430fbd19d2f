"""Verify by artifact: a turn is done only if its output is there and its changes are its own to make."""

import contextlib
from itertools import filterfalse
from pathlib import Path

from dispatcher import authorship, fence, work
from dispatcher.errors import BadInput
from dispatcher.git import Repo
from dispatcher.store.files import write_whole
from dispatcher.store.ledger import Ledger
from dispatcher.store.markers import Marker

_FILES_NAMED = 20


def listed(paths: list[str]) -> str:
    more = len(paths) - _FILES_NAMED
    return ", ".join(paths[:_FILES_NAMED]) + (f" and {more} more" if more > 0 else "")


def worktree_status(marker: Marker) -> work.Status:
    """That of a worktree that has been deleted or damaged is empty."""
    with contextlib.suppress(BadInput):
        if Path(marker.worktree, ".git").exists():
            return work.status(Path(marker.worktree))
    return work.Status(None, None, [])


def shortfalls(
    repo: Repo, ledger: Ledger, marker: Marker, start: work.Baseline, now: work.Status
) -> list[str]:
    """Why the turn is incomplete, if it is. Copies the output to the main checkout."""
    if not (now.head or now.branch):
        return [
            f"{marker.worktree} is deleted or damaged; `dispatch-ticket close {marker.id}` frees the claim"
        ]
    found = []
    if marker.branch and now.branch not in (marker.branch, start.branch):
        where = f"the branch {now.branch}" if now.branch else "a detached HEAD"
        found.append(f"the worktree is on {where}; have the agent bring its work to {marker.branch}")
    try:
        if marker.output_path and (fault := _deliver_output(repo, ledger, marker, marker.output_path)):
            found.append(fault)
        if marker.shared_paths is not None and (
            strays := _outside_footprint(repo, ledger, marker, start, now)
        ):
            found.append(
                f"changed outside the footprint: {listed(strays)}; have the agent undo that, "
                f"or grant it with `dispatch-ticket say {marker.id} --add-footprint PATH`"
            )
    except (BadInput, OSError) as error:
        found.append(f"its work could not be checked or copied: {error}")
    return found


def _outside_footprint(
    repo: Repo, ledger: Ledger, marker: Marker, start: work.Baseline, now: work.Status
) -> list[str]:
    worktree = Path(marker.worktree)

    def is_allowed(path: str) -> bool:
        # The main checkout also receives other agents' outputs.
        return fence.may_change(path, marker.footprint, marker.shared_paths, marker.output_path) or (
            worktree == repo.main and _is_our_copy(ledger, worktree, path)
        )

    # What `setup` made can be made again.
    first = ledger.turn(marker.token, 1) if start.changed and "worktree" in marker.made else None
    by_setup = dict(ledger.baseline(first)["changed"].items() & start.changed.items()) if first else {}
    strays: list[str] = []
    for path in filterfalse(is_allowed, authorship.own_changes(worktree, start, now, marker.base, by_setup)):
        inside = authorship.in_submodule(worktree, start, path)
        if any(map(is_allowed, inside)):
            strays += filterfalse(is_allowed, work.since(worktree, start, inside))
        else:
            strays.append(path)
    return strays


def _digest(content: bytes) -> str:
    from dispatcher.store.audit import digest

    return digest(content)


def _is_our_copy(ledger: Ledger, checkout: Path, path: str) -> bool:
    copied = ledger.output(path)
    return bool(
        copied and (checkout / path).is_file() and copied[1] == _digest((checkout / path).read_bytes())
    )


def _deliver_output(repo: Repo, ledger: Ledger, marker: Marker, path: str) -> str | None:
    source, copy = Path(marker.worktree, path), repo.main / path
    inside = source.is_file() and source.resolve().is_relative_to(marker.worktree)
    if not inside or not (content := source.read_bytes()).strip():
        return (
            f"the output {path} is {'empty' if inside else 'missing'}; ask for it with `dispatch-ticket say`"
        )
    if source == copy or (copy.exists() and ledger.output(path) == (marker.token, _digest(content))):
        return None
    taken = copy.exists() and not _is_our_copy(ledger, repo.main, path)
    if not copy.resolve().is_relative_to(repo.main) or (taken and copy.read_bytes() != content):
        return f"the output was not copied, since {copy} holds someone else's file; it is at {source}"
    copy.parent.mkdir(parents=True, exist_ok=True)
    write_whole(copy, content, 0o666)
    ledger.note_output(path, marker.token, _digest(content))
    return None
