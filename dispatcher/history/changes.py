"""Which trees and paths make up a dispatch's diff, and keeping them once it is closed."""

from dataclasses import dataclass

from dispatcher.checks.worklog import End, Start, WorkLog
from dispatcher.history.reading import all_called
from dispatcher.model.errors import BadInput
from dispatcher.model.history import Diff
from dispatcher.model.turn import Turn
from dispatcher.store import markers
from dispatcher.store.history import Summary
from dispatcher.store.ledger import Ledger
from dispatcher.store.markers import Marker
from dispatcher.store.snapshots import Moment
from dispatcher.system.git import GitError, Repo
from dispatcher.workspace import change_trees, own_changes, trees
from dispatcher.workspace.ownership import Work
from dispatcher.workspace.trees import Change

# The name of the set that has the whole dispatch's changes. That of a turn is its number.
_WHOLE = "all"


@dataclass
class _Span:
    """From the start of a turn to the next end that was seen. That is its own, as a rule."""

    last_turn: int
    first_start: Start
    last_start: Start
    work: Work


def find(repo: Repo, ledger: Ledger, dispatch_id: str, turn: int | None, token: str | None = None) -> Diff:
    """Return the changes of the latest dispatch with this id, or of one of its turns."""
    summary = latest_called(ledger, dispatch_id, token)
    if turn is not None and not 1 <= turn <= summary.last_turn:
        raise BadInput(f"{dispatch_id} has no turn {turn}; its last is turn {summary.last_turn}")
    marker = markers.find(repo, dispatch_id)
    live = marker if marker and marker.token == summary.token else None
    spans = _spans(ledger, summary.token, _unfinished_work(repo, ledger, live) if live else None)
    if not spans:
        raise BadInput(f"no snapshot of {dispatch_id}'s work was kept; `git log` may show its commits")
    if turn is not None and turn not in [span.last_turn for span in spans]:
        raise BadInput(
            f"the end of turn {turn} was not seen, so its changes count as the next turn's; leave out --turn"
        )
    name = _WHOLE if turn is None else str(turn)
    tree = None if live else change_trees.kept(repo.main, summary.token)
    not_stored = _private_paths(spans, turn)
    if not tree:
        changes = _changes(repo, dispatch_id, spans)[name]
        held = _held_by_git(repo, changes)
        not_stored |= changes.keys() - held.keys()
        tree = change_trees.write(repo.main, {name: held})
    before = change_trees.side(repo.main, tree, name, "before")
    after = change_trees.side(repo.main, tree, name, "after")
    return Diff(
        dispatch_id, turn, before, after, list(trees.diff(repo.main, before, after)), sorted(not_stored)
    )


def latest_called(ledger: Ledger, dispatch_id: str, token: str | None = None) -> Summary:
    """Return the dispatch that `diff` takes an id for: the latest, unless a `token` says which."""
    called = [one for one in all_called(ledger, dispatch_id) if token in (None, one.token)]
    if not called:
        raise BadInput(f"the history of {dispatch_id} was pruned; `git log` may show its commits")
    return ([one for one in called if not one.was_rolled_back] or called)[-1]


def note_unfinished_work(repo: Repo, ledger: Ledger, marker: Marker) -> None:
    """Store the work of a turn that is being closed before its end."""
    last = ledger.turns.latest(marker.token)
    if last and (work := _unfinished_work(repo, ledger, marker)):
        ledger.snapshots.put(last, Moment.CLOSE, End(work, last.progress.heard_at))


def keep(repo: Repo, ledger: Ledger, marker: Marker) -> None:
    """Put the files of a dispatch's diffs under a ref, so that its snapshots can go."""
    spans = _spans(ledger, marker.token)
    if not spans:
        return
    sets = {name: _held_by_git(repo, changes) for name, changes in _changes(repo, marker.id, spans).items()}
    if any(sets.values()):
        change_trees.keep(repo.main, marker.token, change_trees.write(repo.main, sets))


def _unfinished_work(repo: Repo, ledger: Ledger, marker: Marker) -> Work | None:
    """Return the work as it stands, if the last turn's end has not been seen."""
    last = ledger.turns.latest(marker.token)
    worklog = WorkLog(repo, ledger, marker)
    if not last or worklog.recorded_tally(last):
        return None
    return worklog.now(last)


def _spans(ledger: Ledger, token: str, unfinished: Work | None = None) -> list[_Span]:
    spans = []
    first_start = None
    turns = ledger.turns.all(token)
    for turn in turns:
        start = ledger.snapshots.get(turn, Moment.START, Start)
        if not start:
            continue  # Version 1 took no snapshots.
        first_start = first_start or start
        work = unfinished if unfinished and turn is turns[-1] else _recorded_work(ledger, turn)
        if work:
            spans.append(_Span(turn.number, first_start, start, work))
            first_start = None
    return spans


def _recorded_work(ledger: Ledger, turn: Turn) -> Work | None:
    end = ledger.snapshots.get(turn, Moment.CLOSE, End) or ledger.snapshots.get(turn, Moment.END, End)
    return end.work if end else None


def _changes(repo: Repo, dispatch_id: str, spans: list[_Span]) -> dict[str, dict[str, Change]]:
    """Return the changes of each turn and of the whole dispatch, by the name of their set."""
    found = {}
    earlier: dict[str, Change] = {}
    try:
        for span in spans:
            so_far = own_changes.since_the_send(repo.main, span.last_start.baseline, span.work)
            start, end = span.first_start.snapshot, span.work.snapshot
            found[str(span.last_turn)] = own_changes.between(repo.main, earlier, start, so_far, end)
            earlier = so_far
    except GitError as error:
        raise BadInput(
            f"git no longer has the snapshots of {dispatch_id}; `git log` may show its commits",
            output=error.output,
        ) from None
    found[_WHOLE] = earlier
    return found


def _private_paths(spans: list[_Span], turn: int | None) -> set[str]:
    """Return the files outside git that the dispatch changed, or one of its turns did."""
    earlier: dict[str, Change] = {}
    for span in spans:
        so_far = own_changes.outside_git(span.work)
        if span.last_turn == turn:
            return {path for path, change in so_far.items() if earlier.get(path) != change}
        earlier = so_far
    return set(earlier)


def _held_by_git(repo: Repo, changes: dict[str, Change]) -> dict[str, Change]:
    versions = {version for change in changes.values() for version in (change.old, change.new)}
    lost = own_changes.missing(repo.main, versions)
    return {path: change for path, change in changes.items() if lost.isdisjoint({change.old, change.new})}
