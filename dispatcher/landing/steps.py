"""The steps of a landing: hold the candidates, land or publish them, and record what became of each."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from dispatcher.hosts.refreshing import refresh
from dispatcher.landing import candidates, from_hosts, pull_requests, record
from dispatcher.landing.batch import Batch
from dispatcher.landing.candidates import Candidate
from dispatcher.landing.worktree import LandingWorktree
from dispatcher.lifecycle.context import Context
from dispatcher.lifecycle.reports import look_and_report
from dispatcher.model.checks import CheckResult, ReviewVerdict
from dispatcher.model.dispatch import Dispatch
from dispatcher.model.errors import DispatchError, Refused
from dispatcher.project import Project
from dispatcher.store import marker_files, markers
from dispatcher.store.landings import Landing
from dispatcher.store.locks import is_locked, lock_path
from dispatcher.store.markers import Marker
from dispatcher.system.files import first_free
from dispatcher.turns.recorder import Closed
from dispatcher.workspace.worktrees import branch_tip


@dataclass
class Options:
    """Those of `land`."""

    onto: str | None = None
    unchecked: bool = False
    pr: bool = False
    tell: Callable[[str], None] = lambda _: None  # Is given a line at each long step.
    meanwhile: Callable[[], None] = lambda: None  # Is called often while we wait, and may raise to end that.
    needs_review: bool = False  # Only a commit that a reviewer has called ready may land.


def land(context: Context, project: Project, ids: Sequence[str] | None, options: Options) -> list[Dispatch]:
    """Land these dispatches, or with None every one that is done."""
    with _only_land(context, options) as lock, contextlib.ExitStack() as held:
        unfit: list[Dispatch] = []
        refresh(context, [one for one in markers.live(context.repo) if ids is None or one.id in ids])
        if ids is None:
            ids, unfit = _all_that_are_done(context, options.onto)
        chosen = _hold(context, held, ids, options.onto)
        if options.needs_review:
            _refuse_unreviewed(context, chosen)
        hosted = [candidate for candidate in chosen if candidate.marker.host]
        for candidate in hosted:
            from_hosts.turn_away_trespass(context.repo, candidate)
            if not candidate.fault:
                from_hosts.hold_back_if_not_all_here(context.repo, candidate)
        sound = [candidate for candidate in chosen if not (candidate.fault or candidate.hindrance)]
        worktree = _worktree(context, project, options)
        try:
            if options.pr:
                pull_requests.publish(context, worktree, _lowest_first(sound))
            else:
                _land_by_target(context, worktree, sound, lock)
        except DispatchError as error:
            _note_hindrance(chosen, error)
        for candidate in hosted:
            if candidate.fault:
                from_hosts.bring_target(context.repo, candidate)
        return [record.conclude(context, candidate) for candidate in chosen] + unfit


def check_commit(context: Context, project: Project, commit: str, options: Options) -> list[CheckResult]:
    """Run on a commit the checks that `land` would, until one fails."""
    with _only_land(context, options):
        return _worktree(context, project, options).check(commit, must_pass=[])


def note_merged(context: Context, marker: Marker, tip: str, target: str, commit: str) -> Dispatch:
    """Record that people have merged a dispatch's pull request as `commit`, and close the dispatch."""
    with contextlib.ExitStack() as held:
        is_live = marker.token in [live.token for live in markers.live(context.repo)]
        recorder = held.enter_context(context.hold(marker.id)) if is_live else None
        turn = context.ledger.turns.latest(marker.token)
        assert turn and marker.branch
        candidate = Candidate(marker, turn, recorder, marker.branch, tip, target)
        earlier = context.ledger.landings.get(marker.token)
        is_repeat = earlier is not None and earlier.commit == commit
        candidate.landing = earlier if is_repeat else Landing(tip, target, commit)
        return record.conclude(context, candidate)


def _worktree(context: Context, project: Project, options: Options) -> LandingWorktree:
    return LandingWorktree(context, project, options.unchecked, options.tell, options.meanwhile)


@contextlib.contextmanager
def _only_land(context: Context, options: Options) -> Iterator[int]:
    """Wait until no other `land` runs, and give the descriptor of the lock that keeps the next one out."""
    if is_locked(context.repo, "land"):
        options.tell("waiting for another `land` to end")
    path = lock_path(context.repo, "land")
    with first_free([path], options.meanwhile) as lock:
        # What a git hook leaves running has inherited the lock, and a lock on a deleted file guards nothing.
        # After Ctrl-C the file stays, since git may still be moving the branch.
        try:
            yield lock
        except Exception:
            path.unlink(missing_ok=True)
            raise
        path.unlink(missing_ok=True)


def _all_that_are_done(context: Context, onto: str | None) -> tuple[list[str], list[Dispatch]]:
    """Return the ids of those that may land, and the reports of those that may not, which say why."""
    ready = []
    unfit = []
    for marker in markers.live(context.repo):
        with contextlib.suppress(Closed):
            recorder = context.recorder_for(marker)
            if not candidates.is_ready(recorder):
                continue
            try:
                candidates.of_live(recorder, onto)
            except DispatchError as error:
                unfit.append(
                    replace(look_and_report(context, recorder), detail=error.message, pull_request=None)
                )
            else:
                ready.append(marker.id)
    return ready, unfit


def _hold(
    context: Context, held: contextlib.ExitStack, ids: Sequence[str], onto: str | None
) -> list[Candidate]:
    """Return the candidates, with the lock of each live one held. Raises if any may not land."""
    live = set(marker_files.live_ids(context.repo))
    # In one order, as `close` takes them.
    recorders = {name: held.enter_context(context.hold(name)) for name in sorted(live.intersection(ids))}
    return [
        candidates.of_live(recorders[name], onto)
        if name in live
        else candidates.of_closed(context, name, onto)
        for name in ids
    ]


def _refuse_unreviewed(context: Context, chosen: list[Candidate]) -> None:
    """A branch may have moved on from the commit that was reviewed, while we waited for our locks."""
    for candidate in chosen:
        earlier = context.ledger.landings.get(candidate.marker.token)
        if earlier and earlier.is_logged and earlier.tip == candidate.tip:
            continue  # It is only to be tidied up.
        review = record.last_review(context, candidate.tip)
        verification = review.progress.verification if review else None
        if not verification or verification.review is not ReviewVerdict.READY:
            raise Refused(f"no reviewer has passed the last commit of {candidate.marker.id}; run again")


def _land_by_target(context: Context, worktree: LandingWorktree, chosen: list[Candidate], lock: int) -> None:
    """Land on each target in turn. One that is itself to land gets its work first, and takes that along."""
    targets = list(dict.fromkeys(candidate.target for candidate in chosen))
    for target in sorted(targets, key=lambda branch: _landings_to_come(branch, chosen), reverse=True):
        on_this_target = [candidate for candidate in chosen if candidate.target == target]
        Batch(context, worktree, target, lock).land(on_this_target)
        for candidate in chosen:
            if candidate.branch == target and candidate.target != target:
                candidate.tip = branch_tip(context.repo, target) or candidate.tip


def _lowest_first(chosen: list[Candidate]) -> list[Candidate]:
    """Put each after the one whose branch is its target, since a pull request needs that to be pushed."""
    return sorted(chosen, key=lambda candidate: _landings_to_come(candidate.branch, chosen))


def _landings_to_come(branch: str, chosen: list[Candidate]) -> int:
    """Count the landings that take this branch's work onward, from one branch to the next."""
    onward = {one.branch: one.target for one in chosen if one.branch != one.target}
    count = 0
    while branch in onward:
        branch = onward.pop(branch)
        count += 1
    return count


def _note_hindrance(chosen: list[Candidate], error: DispatchError) -> None:
    """Raise the error if nothing has changed. Otherwise the caller needs the reports, which then name it."""
    if not any(candidate.landing or candidate.fault or candidate.pull_request for candidate in chosen):
        raise error
    for candidate in chosen:
        if not (candidate.landing or candidate.fault or candidate.pull_request):
            candidate.hindrance = error.message
